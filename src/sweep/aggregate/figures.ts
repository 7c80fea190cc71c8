import { at, mean } from "../../base/lists.ts";
import {
  type Changes,
  compareAcrossSeeds,
  deviation,
  methodInterval,
  scoredOf,
} from "../../stats/across-seeds.ts";
import { bootstrapInterval } from "../../stats/bootstrap.ts";
import { type Interval, intervalInPoints, points, tidy } from "../../stats/evidence.ts";
import { reported } from "../../stats/paired.ts";
import { mcnemarP } from "../../stats/sign-test.ts";
import type { FoundJob } from "./find-jobs.ts";

export type Figures = ReturnType<typeof figuresOf>;

export const bySeed = <T>(jobs: readonly FoundJob[], of: (job: FoundJob) => T): Record<string, T> =>
  Object.fromEntries(jobs.map((job) => [job.optimizer_seed, of(job)]));

/** The statistics of jobs that differ in their seed alone. MAS-PromptBench's fields come first. */
export function figuresOf(jobs: readonly FoundJob[], replicates: number) {
  const seeds = jobs.map(changesOf);
  const gains = seeds.map((changes) => mean(scoredOf(changes)));
  const gainPp = points(mean(gains));
  const isBinary = jobs.every(({ test }) =>
    [...test.baseline_scores, ...test.deployed_scores].every((score) => !score || score === 1),
  );
  const rollouts = tidy(mean(jobs.map(({ optimization }) => optimization.budget.charged)));
  const costs = jobs.flatMap(({ usage }) => usage.cost_usd ?? []);
  const dollars = costs.length === jobs.length ? tidy(mean(costs)) : null;
  return {
    per_seed: jobs.map(({ optimizer_seed: seed, test: { n, baseline_mean, deployed_mean, delta_pp } }) => ({
      seed,
      n,
      baseline: baseline_mean,
      deployed: deployed_mean,
      delta_pp,
    })),
    mean_delta_pp: gainPp,
    std_delta_pp: jobs.length > 1 ? points(deviation(gains)) : null,
    macro_baseline: tidy(mean(jobs.map(({ test }) => test.baseline_mean))),
    macro_deployed: tidy(mean(jobs.map(({ test }) => test.deployed_mean))),
    confidence_interval_delta_pp: intervalInPoints(bootstrapInterval(seeds.map(scoredOf), replicates)),
    per_seed_exact_mcnemar_p: isBinary
      ? bySeed(jobs, ({ test }) => mcnemarP(test.improved, test.worsened))
      : undefined,
    ...groupTest(jobs, seeds, gains),
    mean_charged_rollouts: rollouts,
    mean_cost_usd: dollars,
    gain_pp_per_rollout: rollouts ? gainPp / rollouts : null,
    gain_pp_per_usd: dollars ? gainPp / dollars : null,
  };
}

function changesOf({ test }: FoundJob): Changes {
  return test.baseline_scores.map((before, row) => {
    const after = at(test.deployed_scores, row);
    return before === null || after === null ? null : after - before;
  });
}

function groupTest(jobs: readonly FoundJob[], seeds: readonly Changes[], gains: readonly number[]) {
  const { test } = at(jobs, 0);
  // One job has its own verdict. So have seeds that all kept the seed prompts, which tell nothing of other seeds.
  const hasOwn = jobs.length === 1 || jobs.every(({ selection }) => !selection.selected_candidate);
  const comparison = hasOwn ? undefined : compareAcrossSeeds(seeds, rowGroupsOf(jobs) ?? test.example_ids);
  const { verdict, p_value, significance_test, ci95_pp } = comparison ? reported(comparison) : test;
  return {
    verdict,
    p_value,
    significance_test,
    /** Covers the mean gain of the prompts that these seeds deployed, on new rows. */
    prompts_ci95_pp: ci95_pp as Interval,
    /** Covers the method's mean gain, with new seeds and on new rows. */
    method_ci95_pp: comparison ? intervalInPoints(methodInterval(comparison, gains)) : null,
  };
}

/** Undefined where none of the jobs tells which of its rows belong together. */
export function rowGroupsOf(jobs: readonly FoundJob[]): readonly unknown[] | undefined {
  // A job took the exact test only if each row stood alone.
  const alone = jobs.find(({ test }) => test.significance_test === "exact_mcnemar");
  return jobs.find(({ test }) => test.example_groups)?.test.example_groups ?? alone?.test.example_ids;
}
