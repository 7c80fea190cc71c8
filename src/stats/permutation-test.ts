import { range, sum } from "../base/lists.ts";
import { ALPHA, type Evidence, tidy } from "./evidence.ts";
import { fixedDraws } from "./fixed-draws.ts";

/** Up to this many clusters every flip is tried; beyond it, as many are drawn at random. */
const EXACT_CLUSTERS = 14;

/**
 * The sign-flip test of paired differences, where the rows of a cluster flip together.
 * Flipping a subset lifts the total just when the subset's mean is at most 0, so the tails of the
 * subset means give both the p-value and the interval.
 */
export function permutationTest(clusters: readonly (readonly number[])[]): Evidence {
  const means = subsetMeans(clusters).sort();
  // The flip that changes nothing counts in both tails.
  const flips = means.length + 1;
  const below = 1 + means.filter((value) => value <= 0).length;
  const above = 1 + means.filter((value) => value >= 0).length;
  const rank = Math.ceil((flips * ALPHA) / 2) - 1;
  return {
    pValue: Math.min(1, (2 * Math.min(below, above)) / flips),
    interval: rank < 1 ? [-1, 1] : [means[rank - 1] as number, means.at(-rank) as number],
  };
}

function subsetMeans(clusters: readonly (readonly number[])[]): Float64Array {
  const totals = Float64Array.from(clusters, sum);
  const sizes = Uint32Array.from(clusters, ({ length }) => length);
  const means: number[] = [];
  for (const draws of flipsOf(clusters.length)) {
    let total = 0;
    let rows = 0;
    for (let index = 0; index < draws.length; index++) {
      // A cluster is in the subset when the top bit of its draw is 0. A branch here is far slower.
      const isIn = 1 - ((draws[index] as number) >>> 31);
      total += isIn * (totals[index] as number);
      rows += isIn * (sizes[index] as number);
    }
    if (rows > 0) means.push(tidy(total / rows));
  }
  return Float64Array.from(means);
}

function flipsOf(clusters: number): Iterable<Uint32Array> {
  if (clusters > EXACT_CLUSTERS) return fixedDraws(2 ** EXACT_CLUSTERS, clusters);
  return range(2 ** clusters).map((mask) =>
    new Uint32Array(clusters).map((_, index) => (mask >> index) << 31),
  );
}
