import fc from "fast-check";
import { expect, test } from "vitest";
import { mean } from "../src/base/lists.ts";
import { seededRandom } from "../src/base/random.ts";
import * as acrossSeeds from "../src/stats/across-seeds.ts";
import { bootstrapInterval } from "../src/stats/bootstrap.ts";
import { holm } from "../src/stats/holm.ts";
import { comparePaired } from "../src/stats/paired.ts";
import { mcnemarP } from "../src/stats/sign-test.ts";
import { coverage, study, WORLDS } from "./support/seed-worlds.js";

const { compareAcrossSeeds, methodInterval, scoredOf } = acrossSeeds;

test("McNemar and Holm give the published protocol's vectors", () => {
  expect([mcnemarP(8, 2), mcnemarP(0, 0)]).toEqual([0.109375, 1]);
  expect(holm([0.01, 0.04, 0.03])).toEqual([0.03, 0.06, 0.06]);
});

test("the bootstrap draws seeds, and starts afresh for each group", () => {
  const seeds = [
    [0, 0],
    [0.3, 0.3],
    [0.9, 0.9],
  ];
  // All three draws hit one seed once in 27 times, which is more than 2.5%.
  expect(bootstrapInterval(seeds, 10_000)).toEqual([0, expect.closeTo(0.9)]);
  const partial = [
    [0.1, -0.4, 0.7, 0.25],
    [0.3, 0.9, -0.15],
  ];
  const first = bootstrapInterval(partial, 100);
  bootstrapInterval(seeds, 20_000);
  expect(bootstrapInterval(partial, 100)).toEqual(first);
});

test("a group's test is about the mean of its seeds' gains, and agrees with its intervals", () => {
  fc.assert(
    fc.property(
      fc.constantFrom(...Object.values(WORLDS)),
      fc.integer({ min: 2, max: 5 }),
      fc.nat(),
      (world, count, seed) => {
        const { seeds, groups } = study(world, count, 40, seededRandom(seed));
        const gains = seeds.map(scoredOf).map(mean);
        const comparison = compareAcrossSeeds(seeds, groups);
        const [low, high] = comparison.interval;
        const [lower, higher] = methodInterval(comparison, gains);
        expect(comparison.gain).toBeCloseTo(mean(gains), 8);
        expect(comparison.pValue < 0.05).toBe(low > 0 || high < 0);
        expect(lower <= low + 1e-9 && high <= higher + 1e-9).toBe(true);
      },
    ),
    { numRuns: 40 },
  );
});

test("one seed, or many that agree, are judged as one job is", () => {
  const changes = [1, 1, null, 0.5, 0, -1, 1, 1];
  const ofJob = comparePaired([[1, 1], [0.5], [0], [-1], [1], [1]]);
  const groups = [0, 0, 1, 2, 3, 4, 5, 6];
  expect(compareAcrossSeeds([changes], groups)).toEqual(ofJob);
  expect(compareAcrossSeeds([changes, changes, changes], groups)).toEqual(ofJob);
});

// bench/coverage.js does this at length. One seed stands for a job and for `compare`.
test.each(Object.keys(WORLDS))("the intervals hold the true gain at least 93 times in 100: %s", (name) => {
  const random = seededRandom(1);
  const sizes = [
    { seeds: 1, rows: 30, trials: 20 },
    { seeds: 3, rows: 30, trials: 80 },
    { seeds: 10, rows: 30, trials: 20 },
  ];
  const found = sizes.map((size) => ({ ...size, ...coverage(acrossSeeds, WORLDS[name], size, random) }));
  for (const interval of ["prompts", "method"]) {
    const held = found.flatMap((one) => (interval in one ? Array(one.trials).fill(one[interval]) : []));
    expect(mean(held), interval).toBeGreaterThanOrEqual(0.93);
  }
});

test("so does one job's, when its few changes come in clusters", () => {
  const size = { seeds: 1, rows: 100, trials: 300 };
  expect(
    coverage(acrossSeeds, WORLDS["Up to 5 rows to an input"], size, seededRandom(2)).prompts,
  ).toBeGreaterThanOrEqual(0.93);
});

test("the bootstrap does not, where seeds mend the same rows", () => {
  const size = { seeds: 3, rows: 30, trials: 60, replicates: 200 };
  const found = coverage(
    { ...acrossSeeds, bootstrapInterval },
    WORLDS["Seeds mend the same rows"],
    size,
    seededRandom(1),
  );
  expect(found.bootstrapOfPrompts).toBeLessThan(0.85);
});
