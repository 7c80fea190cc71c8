import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { type Command, Option } from "commander";
import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { about } from "../base/fields.ts";
import { isRecord } from "../base/json.ts";
import { without } from "../base/records.ts";
import { flagOf } from "../base/text.ts";
import { typedValue } from "../base/validate.ts";
import {
  AXES,
  type Axis,
  ONLY_OF_JOBS,
  ONLY_OF_RUNS,
  SHARED_FIELDS,
  SWEEP_FLAGS,
  WholeSchema,
} from "../sweep/options.ts";
import { PUBLISHED_TASKS } from "../sweep/published.ts";
import { configValues, located, plainKey, readEntries, USUAL_CONFIG, type Values } from "./config.ts";
import { addFlagsOver, flagsOfTask } from "./flags.ts";

/** Each list with what it holds, and its other names. */
const LISTS: Record<Axis | "table", [about: string, ...synonyms: string[]]> = {
  task: ["benchmarks, data files or modules", "tasks", "datasets"],
  model: ["models (default: the embedded one)"],
  topology: ["topologies (default: single)", "topologies"],
  teamSize: ["sizes of a team (default: 4)", "teamSizes", "sizes"],
  communication: ["message formats (default: freeform)", "communications", "formats"],
  framework: ["frameworks (default: native)", "frameworks"],
  method: ["optimizers; with none, and no other flag of a search, the sweep does runs", "methods"],
  seed: ["seeds (default: 0; with --preset paper 0,1,2)", "seeds"],
  table: [SWEEP_FLAGS.table.description ?? "", "tables"],
};
type List = keyof typeof LISTS;
const LIST_NAMES = Object.keys(LISTS) as List[];
const synonymsOf = (list: List) => LISTS[list].slice(1);

const SweepFlags = z.object({
  ...Object.fromEntries(
    LIST_NAMES.map((list) => [list, z.unknown().optional().meta(about("a,b...", LISTS[list][0]))]),
  ),
  ...without(WholeSchema.shape, ["table"]),
  ...without(SHARED_FIELDS, AXES),
  preset: WholeSchema.shape.preset.meta(about("name", "paper: the grid and the settings of MAS-PromptBench")),
});

/** Gives the command its flags, and returns the reader of them. A flag's list replaces the file's. */
export async function addSweepFlags(command: Command) {
  const { file, tasks: typedTasks, isPaper } = lookAhead();
  const written = file === undefined ? [] : await readEntries(file);
  const { lists, rest } = sorted(written, file ?? "");
  const hasPreset = isPaper || rest.some(([key, value]) => plainKey(key) === "preset" && value);
  const filesTasks = lists.task?.map((entry) =>
    located(isRecord(entry) ? (entry.task ?? entry.dataset) : entry, "task", file ?? ""),
  );
  const shapes = [];
  for (const task of typedTasks ?? filesTasks ?? (hasPreset ? PUBLISHED_TASKS : []))
    shapes.push((await flagsOfTask(task)).shape);
  const taskFlags = z.object(Object.assign({}, ...shapes.toReversed()));

  const config = configValues(rest, file ?? "", taskFlags, SWEEP_FLAGS);
  for (const [list, entries] of Object.entries(lists))
    config[list] = entries.map((entry) => entryInFile(list as List, entry, file ?? "", taskFlags));
  const readFlags = addFlagsOver(command, SweepFlags, config, taskFlags);
  for (const synonym of LIST_NAMES.flatMap(synonymsOf))
    command.addOption(new Option(`${flagOf(synonym)} <a,b...>`).hideHelp());

  return (named: string | undefined) => {
    if (named !== undefined && named !== file)
      throw new SetupError({
        problem: `${named} was not read.`,
        mend: "Name one file, right after the word sweep.",
      });
    const { options, typed, display } = readFlags();
    if (namesModels(typed.models))
      [typed.model, options.models] = [[typed.model ?? [], typed.models].flat(), config.models];
    for (const list of LIST_NAMES) {
      const texts = [
        typed[list] ?? [],
        ...synonymsOf(list).map((name) => command.getOptionValue(name) ?? []),
      ].flat();
      if (texts.length > 0) options[list] = itemsOf(list, texts);
    }
    // One config serves every command, so it may hold what only a run takes.
    const searches = options.preset || ONLY_OF_JOBS.some((key) => key !== "set" && key in options);
    return {
      options: without(options, searches ? ONLY_OF_RUNS.filter((key) => !(key in typed)) : []),
      display,
    };
  };
}

/** The tasks' flags must be known before the command line can be read. */
function lookAhead(): { file?: string; tasks?: unknown[]; isPaper?: boolean } {
  const [command, first = "-", ...others] = process.argv.slice(2);
  if (command !== "sweep") return {};
  const { tokens } = parseArgs({ args: [first, ...others], strict: false, tokens: true });
  const given = new Map<string, string[]>();
  let values: string[] = [];
  for (const token of tokens) {
    if (token.kind === "option") {
      values = given.get(token.name) ?? [];
      given.set(token.name, values);
    }
    if (token.kind !== "option-terminator" && token.value !== undefined) values.push(token.value);
  }
  const tasks = itemsOf(
    "task",
    ["task", "dataset", ...synonymsOf("task")].flatMap((name) => given.get(name) ?? []),
  );
  const isPaper = given.has("preset");
  const usual = tasks.length === 0 && !isPaper && existsSync(USUAL_CONFIG) ? USUAL_CONFIG : undefined;
  const file = given.get("config")?.[0] ?? (first.startsWith("-") ? usual : first);
  return { file, tasks: tasks.length > 0 ? tasks : undefined, isPaper };
}

/** `models` is the registry's file on every command, but here it is also the plural that people type. */
function namesModels(value: unknown): boolean {
  return (
    Array.isArray(value) ||
    (typeof value === "string" && !/\.(ya?ml|json)$/i.test(value) && !existsSync(value))
  );
}

function itemsOf(list: List, given: unknown): unknown[] {
  const isWhole = (item: unknown) => typeof item !== "string" || existsSync(item);
  const field = SHARED_FIELDS[list] ?? z.number();
  return [given]
    .flat()
    .flatMap((item) =>
      isWhole(item)
        ? [item]
        : String(item)
            .split(/[,;]/)
            .map((part) => part.trim())
            .filter(Boolean),
    )
    .map((item) => typedValue(field, item));
}

function sorted(written: [string, unknown][], file: string) {
  const lists: Partial<Record<List, unknown[]>> = {};
  const rest = written.filter(([key, value]) => {
    const isNamed = (list: List) =>
      [list, ...synonymsOf(list)].some((name) => plainKey(name) === plainKey(key));
    const list = plainKey(key) === "models" && namesModels(value) ? "model" : LIST_NAMES.find(isNamed);
    if (list === undefined) return true;
    if (lists[list])
      throw new SetupError({
        problem: `${file} gives ${flagOf(list).slice(2)} twice, once as ${key}.`,
        mend: "Make one list of them.",
      });
    lists[list] = itemsOf(list, value);
    return false;
  });
  return { lists, rest };
}

/** A value, or a mapping with that value and the keys of a config. */
function entryInFile(list: List, entry: unknown, file: string, taskFlags: z.ZodObject): unknown {
  if (list === "table") return entry;
  if (!isRecord(entry)) return configValues([[list, entry]], file, z.object({}))[list];
  const { name, ...keys } = entry;
  const values: Values = configValues(Object.entries(keys), file, taskFlags);
  if (!(list in values)) {
    const key = flagOf(list).slice(2);
    throw new SetupError({
      problem: `${file} has an entry under ${key} with no ${key}.`,
      mend: `Write it as { ${key}: ..., other keys }.`,
    });
  }
  const ofTask = Object.keys(taskFlags.shape).filter((key) => key in values);
  const taskOptions = Object.fromEntries(ofTask.map((key) => [key, values[key]]));
  return { ...without(values, ofTask), taskOptions, name };
}
