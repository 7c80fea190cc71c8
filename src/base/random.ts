import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { uniformInt } from "pure-rand/distribution/uniformInt";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { digest, seedFromDigest } from "./digest.ts";
import { at, sum } from "./lists.ts";

/** Seeded draws. Stored jobs resume by repeating them, so their order must never change. */
export interface Random {
  /** Uniform in [0, 1). */
  float(): number;
  /** Uniform from `min` to `max`, both included. */
  int(min: number, max: number): number;
  pick<T>(items: readonly T[]): T;
  /** One item, drawn in proportion to its weight; uniformly when all weights are 0. */
  weighted<T>(items: readonly T[], weightOf: (item: T) => number): T;
  /** Up to `count` items, without replacement. */
  sample<T>(items: readonly T[], count: number): T[];
  shuffle<T>(items: readonly T[]): T[];
}

export function seededRandom(seed: number): Random {
  // Hashed first, because neighbouring seeds give this generator neighbouring first draws.
  const generator = xoroshiro128plus(seedFromDigest(digest(seed)));
  const float = () => uniformFloat64(generator);
  const int = (min: number, max: number) => uniformInt(generator, min, max);
  const pick = <T>(items: readonly T[]) => at(items, int(0, items.length - 1));

  function weighted<T>(items: readonly T[], weightOf: (item: T) => number): T {
    const weights = items.map(weightOf);
    let left = float() * sum(weights);
    const index = weights.findIndex((weight) => {
      left -= weight;
      return left < 0;
    });
    return index < 0 ? pick(items) : at(items, index);
  }

  function sample<T>(items: readonly T[], count: number): T[] {
    const pool = [...items];
    const size = Math.max(0, Math.min(count, pool.length));
    for (let index = 0; index < size; index++) {
      const other = int(index, pool.length - 1);
      [pool[index], pool[other]] = [at(pool, other), at(pool, index)];
    }
    return pool.slice(0, size);
  }

  return { float, int, pick, weighted, sample, shuffle: (items) => sample(items, items.length) };
}
