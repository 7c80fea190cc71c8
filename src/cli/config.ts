import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { isModulePath } from "../base/modules.ts";
import { flagOf, quote } from "../base/text.ts";
import { readYaml } from "../base/yaml-file.ts";
import { JobSchema, RunFlags } from "../protocol/options.ts";
import { SERVER_FLAGS } from "../protocol/serve/options.ts";
import { benchmarkNamed, benchmarkNames } from "../tasks/find.ts";

export const USUAL_CONFIG = "teamtune.yaml";

export type Values = Record<string, unknown>;

/** The options that are flags: those with a description. */
export function flagsOf({ shape }: z.ZodObject): z.ZodObject {
  return z.object(
    Object.fromEntries(Object.entries(shape).filter(([, field]) => field.description !== undefined)),
  );
}

export const DISPLAY_FLAGS = z.object({
  json: z.boolean().optional().describe("print the result as one JSON line (the default when piped)"),
  quiet: z.boolean().optional().describe("show no progress"),
});

/** One file serves every command, and each takes the keys that it knows. */
const OWN_KEYS: Record<string, z.ZodType> = {
  ...flagsOf(RunFlags).shape,
  ...flagsOf(JobSchema).shape,
  ...SERVER_FLAGS,
  ...DISPLAY_FLAGS.shape,
  set: z.record(z.string(), z.unknown()).optional().describe("settings of the method"),
};

const keyOf = (name: string) => flagOf(name).slice(2);

export function configJsonSchema(): object {
  const keys = Object.entries(OWN_KEYS).map(([name, field]) => [keyOf(name), field.optional()]);
  return z.toJSONSchema(z.strictObject(Object.fromEntries(keys)).meta({ title: "teamtune config" }), {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      delete jsonSchema.value;
      // In a file, what code may give as an object or a function can only be a name or a path.
      if (zodSchema._zod.def.type === "custom") jsonSchema.type = "string";
    },
  });
}

/** Reads a config. The task that it names may add keys, so `taskFlags` is asked once that is known. */
export async function readConfig(path: string, taskFlags: (task: unknown) => Promise<z.ZodObject>) {
  const written = await readEntries(path);
  const task = written.find(([key]) => ["task", "dataset"].includes(key.toLowerCase()))?.[1];
  const ofTask = await taskFlags(located(task, "task", path));
  return { values: configValues(written, path, ofTask), taskFlags: ofTask };
}

export async function readEntries(path: string): Promise<[string, unknown][]> {
  const written = await readYaml(path, z.record(z.string(), z.unknown(), "Write it as lines of key: value"));
  return Object.entries(written).filter(([, value]) => value !== null);
}

/** A key with its letter case, its dashes and MAS-PromptBench's name for it set aside. */
export function plainKey(key: string): string {
  return key
    .toLowerCase()
    .replace(/[-_]/g, "")
    .replace(/^dataset$/, "task");
}

/** Entries of the config at `path`, as options. `more` are the keys of one command alone. */
export function configValues(
  written: readonly [string, unknown][],
  path: string,
  ofTask: z.ZodObject,
  more: Record<string, z.ZodType> = {},
): Values {
  // The task's keys come first, and win over ours of the same name.
  const fields: Record<string, z.ZodType> = { ...ofTask.shape, ...OWN_KEYS, ...more, ...ofTask.shape };

  const values: Values = {};
  for (const [key, given] of written) {
    const spelled = plainKey(key);
    const negated = spelled === "nocache" && typeof given === "boolean";
    const found = Object.entries(fields).find(([name]) => plainKey(name) === (negated ? "cache" : spelled));
    if (!found) {
      const meant = closest(key, Object.keys(fields).map(keyOf));
      throw new SetupError({
        problem: `${path} has the unknown key ${quote(key)}.`,
        mend: `Did you mean ${meant}?`,
      });
    }
    const [name, field] = found;
    values[name] = located(
      fitted(negated ? !given : given, field, `${path}: ${key}`),
      field.meta()?.value,
      path,
    );
  }
  return values;
}

/** YAML reads the id `7` as a number, and people leave the brackets off a list of one. */
function fitted(value: unknown, field: z.ZodType, place: string): unknown {
  const asTexts = [value].flat().map((item) => (typeof item === "number" ? String(item) : item));
  const readings = Array.isArray(value)
    ? [value, asTexts, ...(field.meta()?.value === "url" ? [value.join()] : [])]
    : [value, asTexts[0], asTexts];
  const reading = readings.find((candidate) => field.safeParse(candidate).success);
  if (reading !== undefined) return reading;
  const mend = `${field.safeParse(value).error?.issues[0]?.message}.`;
  throw new SetupError({ problem: `${place} cannot be ${JSON.stringify(value)}.`, mend });
}

/** A path in a config starts from the config's own folder. */
export function located(value: unknown, kind: unknown, configPath: string): unknown {
  if (typeof value !== "string" || typeof kind !== "string" || isAbsolute(value)) return value;
  const beside = join(dirname(configPath), value);
  const isBuiltIn = kind === "task" && benchmarkNamed(value, beside) !== undefined;
  const surely = kind === "folder" || (["path", "task"].includes(kind) && !isBuiltIn && !/^\w+:/.test(value));
  const perhaps =
    kind.includes("path") && /\.\w+$/.test(value) && (isModulePath(value) || existsSync(beside));
  if (!surely && !perhaps) return value;
  return kind === "task" && benchmarkNames().includes(beside) ? `./${beside}` : beside;
}
