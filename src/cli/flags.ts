import { parseArgs } from "node:util";
import { type Command, Option } from "commander";
import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { isModulePath, loadModule } from "../base/modules.ts";
import { flagOf } from "../base/text.ts";
import { typedValues } from "../base/validate.ts";
import type { TaskDefinition } from "../tasks/task.ts";

/** MAS-PromptBench's names for our flags. */
const SYNONYMS = { dataset: "task", taskEndpoints: "baseUrl", outDir: "out" };
/** Its flags that have nothing left to do here. */
const IGNORED = ["--allow-any-cell", "--batch"];

export interface Display {
  json?: boolean;
  quiet?: boolean;
}

/** Gives a command a flag for each option of the schema and of the named task. Returns the reader of them. */
export async function addFlags(
  command: Command,
  schema: z.ZodObject,
): Promise<() => Record<string, unknown>> {
  const described = Object.entries(schema.shape).filter(([, field]) => field.description !== undefined);
  const readOwn = addFields(command, z.object(Object.fromEntries(described)));
  command.option("--json", "print the result as one JSON line (the default when piped)");
  command.option("--quiet", "show no progress");
  for (const name of Object.keys(SYNONYMS))
    command.addOption(new Option(`${flagOf(name)} <value>`).hideHelp());
  for (const flag of IGNORED) command.addOption(new Option(flag).hideHelp());
  const readTasks = addFields(command, await optionsOfNamedTask(command.name()));

  return () => {
    const synonyms = Object.entries(SYNONYMS).map(([synonym, name]) => [
      name,
      command.getOptionValue(synonym),
    ]);
    return { ...Object.fromEntries(synonyms), ...readOwn(), taskOptions: readTasks() };
  };
}

function addFields(command: Command, schema: z.ZodObject): () => Record<string, unknown> {
  const options = Object.entries<z.ZodType>(schema.shape).map(([key, field]) => {
    const usual = field.safeParse(undefined).data;
    const flag = flagOf(usual === true ? `no_${key}` : key);
    if (command.options.some(({ long }) => long === flag)) {
      throw new SetupError({ problem: `The task's option ${flag} is also teamtune's.`, mend: "Rename it." });
    }
    const isSwitch = field.safeParse(true).success && !field.safeParse("text").success;
    const value = isSwitch ? "" : ` <${field.meta()?.value ?? "value"}>`;
    const help = `${field.description ?? ""}${usual === undefined || isSwitch ? "" : ` (default: ${usual})`}`;
    const option = new Option(`${flag}${value}`, help.trim());
    command.addOption(option);
    return { key, option };
  });
  return () => {
    const given = options.map(({ key, option }) => [key, command.getOptionValue(option.attributeName())]);
    return typedValues(schema, Object.fromEntries(given.filter(([, value]) => value !== undefined)));
  };
}

/** A task's flags must be known before the command line can be read, so this looks ahead for the task. */
async function optionsOfNamedTask(commandName: string): Promise<z.ZodObject> {
  const options = { task: { type: "string" }, dataset: { type: "string" } } as const;
  const { values, positionals } = parseArgs({ options, strict: false });
  const task = values.task ?? values.dataset;
  if (positionals[0] !== commandName || typeof task !== "string" || !isModulePath(task)) return z.object({});
  const { value } = await loadModule(task);
  return (value as TaskDefinition | undefined)?.options ?? z.object({});
}
