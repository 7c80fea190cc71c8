import { at } from "../../base/lists.ts";
import { bySeed, type Figures, figuresOf } from "./figures.ts";
import type { FoundJob } from "./find-jobs.ts";
import { reasonsNotToPool } from "./problems.ts";

/** What Holm's method adds, once all groups are known. */
interface Adjusted {
  per_seed_mcnemar_p_holm: Record<string, number>;
  holm_family: string;
  p_holm: number;
  /** How many tests `p_holm` allows for. */
  holm_family_size: number;
}

/** The seeds of one method on one cell. It has no figures if its jobs cannot be pooled. */
export type Group = ReturnType<typeof factsOf> & {
  status: "complete" | "incomplete";
  problems?: string[];
} & Partial<Figures & Adjusted>;

export function groupOf(
  found: readonly FoundJob[],
  expectedSeeds: Iterable<number>,
  replicates: number,
): Group {
  const jobs = found.toSorted((a, b) => a.optimizer_seed - b.optimizer_seed);
  const facts = factsOf(jobs);
  const missing = [...new Set(expectedSeeds)].filter((seed) => !facts.seeds_present.includes(seed));
  const refusals = reasonsNotToPool(jobs);
  const problems = [...refusals];
  if (missing.length > 0) problems.push(`missing seeds [${missing.sort((a, b) => a - b).join(", ")}]`);
  return {
    ...facts,
    ...(problems.length > 0 ? { status: "incomplete", problems } : { status: "complete" }),
    ...(refusals.length === 0 && figuresOf(jobs, replicates)),
  };
}

function factsOf(jobs: readonly FoundJob[]) {
  const { grid_cell, variant, registry_key, source_tables } = at(jobs, 0);
  const perSeed = bySeed(jobs, ({ selection, optimization, test, usage, folder }) => ({
    selected_candidate: selection.selected_candidate,
    fallback_reason: selection.fallback_reason,
    baseline_validation: selection.baseline_validation_score,
    incumbent_validation: selection.incumbent_validation_score,
    charged_rollouts: optimization.budget.charged,
    stop_reason: optimization.stop_reason,
    optimization_status: optimization.status,
    valid_for_aggregation: test.valid_for_aggregation,
    cost_usd: usage.cost_usd,
    folder,
  }));
  return {
    cell: grid_cell,
    variant: variant ?? null,
    registry_key,
    source_tables,
    seeds_present: [...new Set(jobs.map(({ optimizer_seed }) => optimizer_seed))],
    per_seed_job: perSeed,
    fallbacks: Object.values(perSeed).filter(({ selected_candidate }) => !selected_candidate).length,
    protocol_conformant: jobs.every(({ protocol_conformant }) => protocol_conformant),
  };
}
