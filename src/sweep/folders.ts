import type { CellNames } from "../rollout/cell.ts";
import type { Configuration } from "./grid.ts";
import type { Axis } from "./options.ts";

export type JobNames = CellNames & { method?: string; seed: number };

/**
 * A job's folder within the sweep's: `<task>/<team>/<model>/<method>/seed-<n>`. It depends on no other job,
 * so a sweep can grow. `model` is as it was typed, which tells one provider from another.
 */
export function folderOf(names: JobNames, model: string, configuration: Configuration): string {
  const word = (axis: Axis, usual: unknown) =>
    configuration.find((entry) => entry.axis === axis)?.name ?? usual;
  const team = [
    word("topology", names.topology),
    word("teamSize", names.team_size > 1 && names.team_size),
    word("communication", names.communication !== "freeform" && names.communication),
    word("framework", names.framework !== "native" && names.framework),
  ];
  const parts = [word("task", names.task), team.filter(Boolean).join("-"), word("model", model)];
  return [...parts, word("method", names.method ?? "run"), `seed-${names.seed}`]
    .map((part) =>
      String(part)
        .replace(/^\.|[^\p{L}\p{N}._-]+|^$/gu, "_")
        .slice(-80),
    )
    .join("/");
}

/** For a job that could not be planned, and so has only what was typed. */
export function labelOf(configuration: Configuration, seed: unknown): string {
  const words = configuration.flatMap(
    ({ name, value }) => name ?? (value as { name?: string })?.name ?? value ?? [],
  );
  return [...words, `seed-${seed ?? 0}`].join(" ");
}
