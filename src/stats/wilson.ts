import { type Interval, tidy, Z_95 } from "./evidence.ts";

/** Wilson's 95% interval for a mean score. Scores of 0 and 1 vary most, so it is wide for partial ones. */
export function wilsonInterval(mean: number, rows: number): Interval {
  const pull = Z_95 ** 2 / rows;
  const centre = (mean + pull / 2) / (1 + pull);
  const margin = Math.sqrt(pull * mean * (1 - mean) + pull ** 2 / 4) / (1 + pull);
  return [tidy(centre - margin), tidy(centre + margin)];
}
