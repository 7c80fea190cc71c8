import jStat from "jstat";
import { groupBy, mean, sum } from "../base/lists.ts";
import { ALPHA, type Interval } from "./evidence.ts";
import { type Comparison, comparePaired } from "./paired.ts";

/** One seed's change on each test row; null where it could not score the row. */
export type Changes = readonly (number | null)[];

export const scoredOf = (changes: Changes) => changes.filter((change) => change !== null);

/**
 * Judges the mean gain of the prompts that these seeds deployed. The seeds met the same rows, so a row is one
 * piece of evidence however many there are. Rows with the same entry in `groups` are one too.
 */
export function compareAcrossSeeds(seeds: readonly Changes[], groups: readonly unknown[]): Comparison {
  const rows = [...groups.keys()].filter((row) => seeds.some((changes) => changes[row] !== null));
  // A seed that lost some rows still counts as much as any other.
  const weighted = seeds.map((changes) => ({ changes, weight: rows.length / scoredOf(changes).length }));
  const changeOn = (row: number) => mean(weighted.map(({ changes, weight }) => weight * (changes[row] ?? 0)));
  return comparePaired([...groupBy(rows, (row) => groups[row]).values()].map((group) => group.map(changeOn)));
}

/**
 * The interval of a method's gain on new seeds and new rows. The margin for the choice of rows and a t margin
 * for the choice of seeds add as squares. It takes two seeds or more.
 */
export function methodInterval(
  { gain, interval: [low, high] }: Comparison,
  gains: readonly number[],
): Interval {
  const seeds = gains.length;
  const spread = tMargin(gains);
  // A few seeds can agree by luck, while many others would have kept the seed prompts and gained nothing.
  const unseen = gain * (1 - (ALPHA / 2) ** (1 / seeds));
  return [
    Math.max(-1, gain - Math.hypot(gain - low, Math.max(spread, unseen))),
    Math.min(1, gain + Math.hypot(high - gain, Math.max(spread, -unseen))),
  ];
}

/** Half the width of the t interval of a mean. */
export function tMargin(values: readonly number[]): number {
  return (
    (jStat.studentt.inv(1 - ALPHA / 2, values.length - 1) * deviation(values)) / Math.sqrt(values.length)
  );
}

/** The sample standard deviation. */
export function deviation(values: readonly number[]): number {
  const centre = mean(values);
  return Math.sqrt(sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1));
}
