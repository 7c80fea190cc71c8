import { z } from "zod";
import { about, count } from "../../base/fields.ts";

export const AggregateSchema = z.object({
  bootstrap: count(100).max(1_000_000).default(10_000).meta(about("n", "replicates of the bootstrap")),
  family: z
    .enum(["task", "method", "none"])
    .default("task")
    .meta(
      about("name", "what Holm adjusts together: a task and model (task), a method (method), or all (none)"),
    ),
  includeNonconformant: z
    .boolean()
    .optional()
    .meta(about("", "also take jobs that are not of the published protocol")),
});

export type AggregateOptions = z.input<typeof AggregateSchema> & { signal?: AbortSignal };
export type Family = z.output<typeof AggregateSchema>["family"];
