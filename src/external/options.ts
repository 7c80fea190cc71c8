import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { about, count, text } from "../base/fields.ts";
import type { OnProgress } from "../base/progress.ts";
import { flagOf } from "../base/text.ts";
import { parseOptions } from "../base/validate.ts";
import { RunSchema } from "../protocol/options.ts";
import { Label, outputsFolder } from "../protocol/table/options.ts";
import { ExternalFault } from "./fault.ts";
import type { Mode } from "./task.ts";

const toggle = (description: string) => z.boolean().default(false).meta(about("", description));

const task = text().meta(about("name|path", "an external task, its YAML, or all"));

export const ExternalFlags = z.object({
  task,
  ...RunSchema.pick({
    label: true,
    outputs: true,
    model: true,
    baseUrl: true,
    models: true,
    judgeModel: true,
    judgeBaseUrl: true,
  }).shape,
  limit: count(1).optional().meta(about("n", "run this many, in the task's own unit")),
  inferenceOnly: toggle("generate, and do not score"),
  evalOnly: toggle("score what an earlier run of this label generated"),
  ...RunSchema.pick({
    concurrency: true,
    retries: true,
    timeout: true,
    maxCost: true,
    cache: true,
    seed: true,
  }).shape,
  adapterTimeout: z
    .number()
    .positive()
    .max(2_000_000)
    .optional()
    .meta(about("seconds", "the longest that an adapter may run")),
  allowFailedCalls: toggle("trust the task to keep failed calls out of its scores"),
  dryRun: toggle("show each adapter's command, and start nothing"),
  listTasks: toggle("show the external tasks"),
  listModels: toggle("show the canonical names of models"),
  slurm: toggle("write a batch script for each task, and submit it"),
  submit: z.boolean().default(true).meta(about("", "with --slurm, only write the scripts")),
  slurmOverride: z
    .array(z.string().regex(/^[\w-]+=/, "Write it as key=value"))
    .default([])
    .meta(about("key=value...", "set a directive, or drop it with an empty value")),
  runId: Label.optional().meta(about("name", "the same as --label")),
  out: text().optional().meta(about("folder", "the same as --outputs")),
});

export const GateFlags = z.object({
  task: task.default("all").meta(task.meta() ?? {}),
  model: text().optional().meta(about("name", "the model of the dry runs (default: Qwen2.5-7B)")),
  judgeModel: text().optional().meta(about("name", "their judge (default: GPT4.1-mini)")),
  ...RunSchema.pick({ baseUrl: true, judgeBaseUrl: true, models: true }).shape,
});

/** Whoever watches the work, and may stop it. */
export interface Watcher {
  signal: AbortSignal;
  onProgress: OnProgress;
  /** Gets what an adapter prints, as it comes. */
  echo(text: string): void;
}

export type ExternalSettings = ReturnType<typeof parseExternalOptions>;

export function parseFlags<Schema extends z.ZodObject>(schema: Schema, options: unknown): z.output<Schema> {
  try {
    return parseOptions(schema, options, flagOf);
  } catch (error) {
    throw error instanceof SetupError ? new ExternalFault("flags", error) : error;
  }
}

export function parseExternalOptions(options: unknown) {
  const { runId, out, inferenceOnly, evalOnly, ...flags } = parseFlags(ExternalFlags, options);
  const misuse = (problem: string, mend = "Give one of them.") =>
    new ExternalFault("flags", { problem, mend });
  const label = flags.label ?? runId;
  if (flags.label !== undefined && runId !== undefined) throw misuse("--run-id is another name for --label.");
  if (label === undefined)
    throw misuse("An external task needs --label.", "It names the run in the shared table.");
  if (inferenceOnly && evalOnly) throw misuse("--inference-only and --eval-only exclude each other.");
  if (!flags.slurm && (!flags.submit || flags.slurmOverride.length > 0))
    throw misuse("--no-submit and --slurm-override are for --slurm.", "Add it, or leave them out.");
  const mode: Mode = inferenceOnly ? "inference" : evalOnly ? "eval" : "both";
  return { ...flags, label, mode, outputs: outputsFolder(flags.outputs ?? out) };
}
