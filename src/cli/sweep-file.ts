import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { isRecord } from "../base/json.ts";
import { picked, without } from "../base/records.ts";
import { flagOf } from "../base/text.ts";
import { SWEEP_FLAGS } from "../sweep/options.ts";
import { configValues, located, plainKey, readEntries, type Values } from "./config.ts";
import { itemsOf, LIST_NAMES, type List, namesModels, refuseOtherLists, synonymsOf } from "./sweep-lists.ts";

/** A config whose keys may hold lists. Its tasks add keys, so it is read in two steps. */
export async function openSweepFile(file: string) {
  const lists: Partial<Record<List, unknown[]>> = {};
  const rest: [string, unknown][] = [];
  for (const [key, value] of await readEntries(file)) {
    const isNamed = (list: List) => [list, ...synonymsOf(list)].map(plainKey).includes(plainKey(key));
    const list = plainKey(key) === "models" && namesModels(value) ? "model" : LIST_NAMES.find(isNamed);
    if (list === undefined) rest.push([key, value]);
    else if (!lists[list]) lists[list] = itemsOf(list, value);
    else {
      throw new SetupError({
        problem: `${file} gives ${flagOf(list).slice(2)} twice, once as ${key}.`,
        mend: "Make one list of them.",
      });
    }
  }
  refuseOtherLists(rest);

  return {
    hasPreset: rest.some(([key]) => plainKey(key) === "preset"),
    tasks: lists.task?.map((entry) =>
      located(isRecord(entry) ? valueAt(entry, "task") : entry, "task", file),
    ),
    values(taskFlags: z.ZodObject): Values {
      const values = configValues(rest, file, taskFlags, SWEEP_FLAGS);
      for (const [list, entries] of Object.entries(lists))
        values[list] = entries.map((entry) => entryOf(list as List, entry, file, taskFlags));
      return values;
    },
  };
}

function valueAt(entry: Values, key: string): unknown {
  return Object.entries(entry).find(([written]) => plainKey(written) === plainKey(key))?.[1];
}

/** A value, or a mapping with that value and the keys of a config. A team file stands for its own topology. */
function entryOf(list: List, entry: unknown, file: string, taskFlags: z.ZodObject): unknown {
  if (list === "table") return entry;
  if (!isRecord(entry)) return configValues([[list, entry]], file, z.object({}))[list];
  if (valueAt(entry, list) === undefined && !(list === "topology" && valueAt(entry, "team"))) {
    const key = flagOf(list).slice(2);
    throw new SetupError({
      problem: `${file} has an entry under ${key} with no ${key}.`,
      mend: `Write it as { ${key}: ..., other keys }.`,
    });
  }
  const values = configValues(Object.entries(entry), file, taskFlags, { name: z.string() });
  const ofTask = Object.keys(taskFlags.shape).filter((key) => key !== "name");
  return { [list]: undefined, ...without(values, ofTask), taskOptions: picked(values, ofTask) };
}
