import { z } from "zod";
import { about, count, text } from "../../base/fields.ts";
import { sandboxOption } from "../../sandbox/option.ts";

export const WorkerFlags = z.object({
  queue: text().meta(about("url", "the Valkey or Redis server that the jobs use, as redis://host:port")),
  concurrency: count(1)
    .max(4096)
    .default(32)
    .meta(about("n", "the most rollouts, and model calls, in flight here")),
  sandbox: sandboxOption(),
});

export type WorkerSettings = z.output<typeof WorkerFlags>;
