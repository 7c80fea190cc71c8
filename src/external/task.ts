import { basename, dirname, parse, resolve } from "node:path";
import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { text } from "../base/fields.ts";
import { isRecord } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { checkedAt, openYaml } from "../base/yaml-file.ts";
import { requireTaskName } from "./discovery.ts";
import { ExternalFault } from "./fault.ts";

export const STAGES = ["inference", "eval"] as const;
export type Stage = (typeof STAGES)[number];
export type Mode = Stage | "both";
/** The default, and the only one that needs no folder: the machine's own Python then stands in. */
const USUAL_ENVIRONMENT = "modern";

const hex = (digits: number) =>
  z.string().regex(new RegExp(`^[0-9a-f]{${digits}}$`), `Give ${digits} hex digits`);

const Upstream = z.object({
  name: text(),
  url: z.string().startsWith("https://"),
  license: text(),
  paper: z.string().optional(),
  modifications: z.string().optional(),
  commit: hex(40).optional(),
  files: z
    .array(
      z.strictObject({
        ...{ ours: text(), theirs: text(), sha256: hex(64), field: text(), into: text() },
        prefix: z.string().optional(),
      }),
    )
    .min(1)
    .optional(),
});

const TaskFile = z
  .strictObject({
    name: z.coerce.string().optional(),
    display_name: text(),
    folder: text(),
    // Its absence has an exit code of its own.
    adapter: text().optional(),
    environment: z
      .string()
      .regex(/^[a-z0-9_-]+$/, "Use small letters, digits, _ and -")
      .default(USUAL_ENVIRONMENT),
    uses_judge: z.boolean().default(false),
    stages: z
      .array(z.enum(STAGES))
      .min(1)
      .refine((stages) => new Set(stages).size === stages.length, "Name each stage once")
      .default([...STAGES]),
    limit_supported: z.boolean().default(false),
    loader_parser: z
      .string()
      .regex(/^.+:[A-Za-z_$][\w$]*$/, "Write it as <file or module>:<function>, as in parser.py:parse")
      .optional(),
    domain: z.string().optional(),
    description: z.string().optional(),
    slurm: z.record(z.string(), z.union([z.string(), z.number(), z.null()])).default({}),
    distribution: z.enum(["bundled", "fetch"]).default("bundled"),
    upstream: Upstream.optional(),
  })
  .refine(({ distribution, upstream }) => distribution !== "fetch" || (upstream?.commit && upstream.files), {
    path: ["distribution"],
    error: "fetch needs upstream.commit and upstream.files",
  });

/** A task's YAML. `root`, `folder` and `adapter` are absolute. */
export type ExternalTask = z.output<typeof TaskFile> & Record<"name" | "file" | "root" | "adapter", string>;

/** The one reader, for the runner, the gate and the table. */
export async function readTask(file: string): Promise<ExternalTask> {
  const { value, place } = await openYaml(file);
  // YAML reads a key with nothing after it as null.
  const given = isRecord(value)
    ? Object.fromEntries(Object.entries(value).filter(([, entry]) => entry !== null))
    : value;
  const task = checkedAt(place, TaskFile, given);
  const { name } = parse(file);
  requireTaskName(name, file);
  if ((task.name ?? name) !== name) {
    throw new SetupError({
      problem: `${place("name")}: ${quote(task.name ?? "")} is not the file's name.`,
      mend: "Make the two the same.",
    });
  }
  if (task.adapter === undefined)
    throw new ExternalFault("missing", {
      problem: `${file} has no key adapter.`,
      mend: "Give the path of its script.",
    });
  const root = rootOf(resolve(dirname(file)));
  return {
    ...task,
    name,
    file,
    root,
    folder: resolve(root, task.folder),
    adapter: resolve(root, task.adapter),
  };
}

/** The mode that runs all the stages that a task has. */
export function wholeMode({ stages: [first, second] }: ExternalTask): Mode {
  return first && !second ? first : "both";
}

export function stagesOf(mode: Mode): Stage[] {
  return mode === "both" ? [...STAGES] : [mode];
}

function rootOf(folder: string): string {
  const isRegistry = basename(folder) === "tasks" && basename(dirname(folder)) === "registry";
  return isRegistry ? dirname(dirname(folder)) : folder;
}
