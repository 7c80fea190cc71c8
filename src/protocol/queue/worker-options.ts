import { z } from "zod";
import { about, count, text } from "../../base/fields.ts";
import { sandboxOption } from "../../sandbox/option.ts";

export const WorkerFlags = z.object({
  queue: text().meta(about("url", "the Valkey or Redis server that the jobs use, as redis://host:port")),
  concurrency: count(1)
    .max(4096)
    .default(32)
    .meta(about("n", "the most rollouts, and model calls, in flight here")),
  baseUrl: text()
    .optional()
    .meta(about("url", "where this machine reaches the team's model (default: the job's)")),
  models: text().optional().meta(about("path", "this machine's registry of models (default: the job's)")),
  sandbox: sandboxOption(),
});

export type WorkerSettings = z.output<typeof WorkerFlags>;
