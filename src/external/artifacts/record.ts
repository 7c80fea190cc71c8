import { join } from "node:path";
import { z } from "zod";
import { damagedEntry, type Entry, entryTaken, readEntry } from "../../protocol/table/entry.ts";
import { STAGES, type Stage } from "../task.ts";

/** In a run's folder. Each run of the adapter gets a numbered folder there, and none is ever removed. */
export const ATTEMPTS = "attempts";
export const attemptFolder = (number: number) => join(ATTEMPTS, String(number));

/** CreativityPrism's record of an artifact, and what we add. A folder that it wrote has only its own fields. */
const Artifact = z.looseObject({
  native_path: z.string(),
  exists: z.boolean().default(true),
  link: z.string().nullish(),
  link_type: z.string().optional(),
  link_error: z.string().optional(),
  native_type: z.enum(["file", "directory"]).optional(),
  files: z.array(z.string()).optional(),
  excluded: z.array(z.object({ file: z.string(), claimed_by: z.string() })).optional(),
  /** The folder of our copy, from the run's folder. */
  snapshot: z.string().optional(),
  sha256: z.record(z.string(), z.string()).optional(),
  /** The files that were last written before the adapter started. */
  older_files: z.array(z.string()).optional(),
  attempt: z.int().optional(),
  exit_code: z.int().optional(),
  /** The adapter failed, and had not announced the artifact since it last wrote there. */
  partial: z.boolean().optional(),
  judge_model: z.string().nullish(),
  limit: z.int().nullish(),
  /** Model calls of that attempt that failed, and were not made good. */
  failed_calls: z.int().optional(),
  doubtful_calls: z.int().optional(),
  failures_allowed: z.boolean().optional(),
  /** A later attempt at this stage announced nothing, or the inference has changed since. */
  superseded_by: z.int().optional(),
});

const Metadata = z.looseObject({
  attempt: z.int().optional(),
  exit_code: z.int().nullish(),
  /** Why the parser gave no rows. */
  rows_error: z.string().optional(),
  /** What cut short a later attempt, which left this one standing. */
  later_error: z.string().optional(),
  artifacts: z.partialRecord(z.enum(STAGES), Artifact).default({}),
});

export type Artifact = z.output<typeof Artifact>;
export type Artifacts = Partial<Record<Stage, Artifact>>;
export type Metadata = Entry & z.output<typeof Metadata>;

export function asMetadata(folder: string, entry: Entry): Metadata {
  const { data } = Metadata.safeParse(entry);
  if (!data) throw damagedEntry(folder);
  return { ...entry, ...data };
}

export async function readMetadata(folder: string): Promise<Metadata | undefined> {
  const entry = await readEntry(folder);
  if (entry?.run_folder !== undefined) throw entryTaken(folder);
  return entry && asMetadata(folder, entry);
}

/** Undefined where the stage has no result that still stands. */
export function standing(artifact: Artifact | undefined): Artifact | undefined {
  return artifact?.superseded_by === undefined ? artifact : undefined;
}

export function recorded(artifacts: Artifacts): [Stage, Artifact][] {
  return STAGES.flatMap((stage): [Stage, Artifact][] =>
    artifacts[stage] ? [[stage, artifacts[stage]]] : [],
  );
}

export function olderFiles({ files = [], older_files }: Artifact): string[] {
  const older = new Set(older_files);
  return files.filter((file) => older.has(file));
}
