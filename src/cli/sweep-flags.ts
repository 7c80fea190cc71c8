import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { type Command, Option } from "commander";
import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { about } from "../base/fields.ts";
import { without } from "../base/records.ts";
import { flagOf } from "../base/text.ts";
import { AXES, ONLY_OF_JOBS, ONLY_OF_RUNS, SHARED_FIELDS, WholeSchema } from "../sweep/options.ts";
import { PUBLISHED_TASKS } from "../sweep/published.ts";
import { USUAL_CONFIG } from "./config.ts";
import { addFlagsOver, flagsOfTask } from "./flags.ts";
import { openSweepFile } from "./sweep-file.ts";
import { itemsOf, LIST_NAMES, LISTS, namesModels, refuseOtherLists, synonymsOf } from "./sweep-lists.ts";

const SweepFlags = z.object({
  ...Object.fromEntries(
    LIST_NAMES.map((list) => [list, z.unknown().optional().meta(about("a,b...", LISTS[list][0]))]),
  ),
  ...without(WholeSchema.shape, ["table"]),
  ...without(SHARED_FIELDS, AXES),
  models: z
    .unknown()
    .optional()
    .meta(about("path...", "a registry of your own models; or the same as --model")),
  preset: WholeSchema.shape.preset.meta(about("name", "paper: the grid and the settings of MAS-PromptBench")),
});

/** Gives the command its flags, and returns the reader of them. A flag's list replaces the file's. */
export async function addSweepFlags(command: Command) {
  const { file, tasks: typedTasks, isPaper } = lookAhead();
  const written = file === undefined ? undefined : await openSweepFile(file);
  const tasks = typedTasks ?? written?.tasks ?? (isPaper || written?.hasPreset ? PUBLISHED_TASKS : []);
  const shapes = [];
  for (const task of tasks) shapes.push((await flagsOfTask(task)).shape);
  const taskFlags = z.object(Object.assign({}, ...shapes.toReversed()));

  const config = written?.values(taskFlags) ?? {};
  const readFlags = addFlagsOver(command, SweepFlags, config, taskFlags);
  for (const synonym of LIST_NAMES.flatMap(synonymsOf))
    command.addOption(new Option(`${flagOf(synonym)} <a,b...>`).hideHelp());

  return (named: string | undefined) => {
    const { options, typed, display } = readFlags();
    const models = [typed.models ?? []].flat();
    options.models = models.findLast((one) => !namesModels(one)) ?? config.models;
    refuseOtherLists(Object.entries(typed));
    const strays: unknown[] = named === undefined || named === file ? [] : [named];
    for (const list of LIST_NAMES) {
      const synonyms = synonymsOf(list).map((name) => command.getOptionValue(name) ?? []);
      const texts = [
        typed[list] ?? [],
        ...synonyms,
        list === "model" ? models.filter(namesModels) : [],
      ].flat();
      if (texts.length > 0) options[list] = itemsOf(list, texts);
      if (list !== "task") strays.push(...texts.filter((text) => /\.ya?ml$/i.test(text)));
    }
    if (strays.length > 0) {
      throw new SetupError({
        problem: `${strays[0]} was not read.`,
        mend: "Name the sweep's file right after the word sweep.",
      });
    }
    // The usual config serves every command, so it may hold what only a run takes.
    const searches = options.preset || ONLY_OF_JOBS.some((key) => key !== "set" && key in options);
    const unused = searches && file === USUAL_CONFIG ? ONLY_OF_RUNS.filter((key) => !(key in typed)) : [];
    return { options: without(options, unused), display };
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
