import { at } from "../base/lists.ts";
import { ALPHA, type Interval } from "./evidence.ts";
import { DRAW_RANGE, fixedDraws } from "./fixed-draws.ts";

/**
 * MAS-PromptBench's interval: it draws seeds, then rows within each draw. So it takes the seeds' rows for
 * independent though they are the same rows, and is often too narrow. No verdict rests on it.
 */
export function bootstrapInterval(seeds: readonly (readonly number[])[], replicates: number): Interval {
  const differences = seeds.map((rows) => Float64Array.from(rows));
  const mostRows = Math.max(...seeds.map(({ length }) => length));
  const means = new Float64Array(replicates);
  let drawn = 0;
  for (const draws of fixedDraws(replicates * seeds.length, mostRows + 1)) {
    const rows = at(differences, Math.floor(((draws[mostRows] as number) / DRAW_RANGE) * seeds.length));
    const replicate = Math.floor(drawn++ / seeds.length);
    means[replicate] = (means[replicate] as number) + resampledMean(rows, draws) / seeds.length;
  }
  const tail = Math.floor((replicates * ALPHA) / 2);
  means.sort();
  return [means[tail] as number, means[replicates - 1 - tail] as number];
}

function resampledMean(rows: Float64Array, draws: Uint32Array): number {
  const scale = rows.length / DRAW_RANGE;
  let total = 0;
  for (let index = 0; index < rows.length; index++) {
    total += rows[((draws[index] as number) * scale) | 0] as number;
  }
  return total / rows.length;
}
