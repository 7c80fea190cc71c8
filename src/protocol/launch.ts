import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { z } from "zod";
import { picked } from "../base/records.ts";
import type { Cell } from "../rollout/cell.ts";
import { BUILT_IN_TASK, benchmarkNamed } from "../tasks/find.ts";
import { SCORER_OPTIONS } from "../tasks/scorers/options.ts";
import { JobSchema, type JobSettings } from "./options.ts";

/** The options that make a job's team. No URL is among them, since a folder may be shared. */
export const TEAM_KEYS = [
  ...["task", "team", "topology", "teamSize", "communication", "rounds", "maxCalls", "framework"],
  ...["model", "models", "temperature", "topP", "maxTokens", "preset"],
  ...Object.keys(SCORER_OPTIONS),
];

type Stored = Record<string, string | number | boolean | { path: string } | null>;

/** How a job's team was named, so that it can be built again. Null stands for what was given in code. */
export interface Launch {
  options: Stored;
  task_options: Stored;
}

export function launchOf(settings: JobSettings, { task, codeId }: Cell, out: string): Launch {
  const ofTeam = Object.entries(picked(settings, TEAM_KEYS));
  // A user's own options may hold a key.
  const ofTask = codeId.startsWith(BUILT_IN_TASK) ? Object.entries(settings.taskOptions) : [];
  const isStorable = (value: unknown) => typeof value !== "object" && !/^https?:/i.test(String(value));
  return {
    options: stored(ofTeam, JobSchema, out),
    task_options: stored(
      ofTask.filter(([, value]) => isStorable(value)),
      task.options,
      out,
    ),
  };
}

function stored(entries: [string, unknown][], schema: z.ZodObject | undefined, out: string): Stored {
  function storedValue(key: string, value: unknown): Stored[string] {
    if (typeof value === "number" || typeof value === "boolean") return value;
    if (typeof value !== "string") return null;
    return isPath(schema, key, value) ? { path: relative(out, value) } : value;
  }
  return Object.fromEntries(
    entries.flatMap(([key, value]) => (value === undefined ? [] : [[key, storedValue(key, value)]])),
  );
}

/** Whether an option's value names a file or a folder that is there. */
export function isPath(schema: z.ZodObject | undefined, key: string, value: string): boolean {
  const kind = String(schema?.shape[key]?.meta()?.value);
  const isName = kind === "task" ? benchmarkNamed(value) : kind.includes("|") && !/[./\\]/.test(value);
  return /path|folder|task/.test(kind) && !isName && existsSync(value);
}

/** With its paths starting from where the folder is now. */
export function restored(options: Stored, out: string): Record<string, unknown> {
  const restoredValue = (value: Stored[string]) =>
    value && typeof value === "object" ? join(out, value.path) : value;
  return Object.fromEntries(Object.entries(options).map(([key, value]) => [key, restoredValue(value)]));
}
