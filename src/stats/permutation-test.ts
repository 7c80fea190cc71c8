import { at, range, sum } from "../base/lists.ts";
import { seededRandom } from "../base/random.ts";
import { ALPHA, type Evidence, tidy } from "./evidence.ts";

/** Up to this many clusters every flip is tried; beyond it, as many are drawn at random. */
const EXACT_CLUSTERS = 14;

/**
 * The sign-flip test of paired differences, where the rows of a cluster flip together.
 * Flipping a subset lifts the total just when the subset's mean is at most 0, so the tails of the
 * subset means give both the p-value and the interval.
 */
export function permutationTest(clusters: readonly (readonly number[])[]): Evidence {
  const means = subsetMeans(clusters).sort((a, b) => a - b);
  // The flip that changes nothing counts in both tails.
  const flips = means.length + 1;
  const below = 1 + means.filter((value) => value <= 0).length;
  const above = 1 + means.filter((value) => value >= 0).length;
  const rank = Math.ceil((flips * ALPHA) / 2) - 1;
  return {
    pValue: Math.min(1, (2 * Math.min(below, above)) / flips),
    interval: rank < 1 ? [-1, 1] : [at(means, rank - 1), at(means, -rank)],
  };
}

function subsetMeans(clusters: readonly (readonly number[])[]): number[] {
  const random = seededRandom(0);
  const exact = clusters.length <= EXACT_CLUSTERS;
  const totals = clusters.map((cluster) => ({ total: sum(cluster), rows: cluster.length }));
  const means: number[] = [];
  for (const mask of range(2 ** Math.min(clusters.length, EXACT_CLUSTERS))) {
    const subset = totals.filter((_, index) => (exact ? (mask >> index) & 1 : random.float() < 0.5));
    if (subset.length === 0) continue;
    means.push(tidy(sum(subset.map(({ total }) => total)) / sum(subset.map(({ rows }) => rows))));
  }
  return means;
}
