import { execFileSync } from "node:child_process";
import { beforeAll, expect, test } from "vitest";
import { groupBy, mean, range } from "../../src/base/lists.ts";
import { seededRandom } from "../../src/base/random.ts";
import { compareAcrossSeeds, deviation, methodInterval } from "../../src/stats/across-seeds.ts";
import { bootstrapInterval } from "../../src/stats/bootstrap.ts";
import { permutationTest } from "../../src/stats/permutation-test.ts";
import { mcnemarP, signTest } from "../../src/stats/sign-test.ts";
import { wilsonInterval } from "../../src/stats/wilson.ts";

const PROGRAM = `
import json, sys
import numpy as np
from scipy import stats

cases = json.load(sys.stdin)
rng = np.random.default_rng(0)

def outright(wins, losses, ties):
    def low(wins, losses):
        shares = stats.dirichlet.rvs([wins, losses + 1, ties], 100_000, rng)
        return np.quantile(shares[:, 0] - shares[:, 1], 0.025)
    wilson = stats.binomtest(wins, wins + losses + ties).proportion_ci(method="wilson")
    return [stats.binomtest(wins, wins + losses).pvalue, [low(wins, losses), -low(losses, wins)], list(wilson)]

def flips(seeds, groups, shift=0):
    totals = np.bincount(groups, np.mean(seeds, axis=0) - shift)
    return stats.permutation_test([totals], np.sum, permutation_type="samples", n_resamples=20_000, rng=rng).pvalue

def group(seeds, groups, interval):
    gains = np.mean(seeds, axis=1)
    t = stats.ttest_1samp(gains, 0).confidence_interval()
    ends = [[flips(seeds, groups, end + step) for step in (-1e-6, 1e-6)] for end in interval]
    return [flips(seeds, groups), ends, stats.tstd(gains), (t.high - t.low) / 2]

def bootstrap(seeds):
    one = stats.bootstrap([seeds[0]], np.mean, method="percentile", rng=rng).confidence_interval
    seeds = np.array(seeds)
    count, rows = seeds.shape
    drawn = seeds[rng.integers(count, size=(10_000, count, 1)), rng.integers(rows, size=(10_000, count, rows))]
    return [list(one), list(np.quantile(drawn.mean(axis=(1, 2)), [0.025, 0.975]))]

print(json.dumps({name: [globals()[name](*case) for case in cases[name]] for name in cases}))`;

const random = seededRandom(7);
const seedsOf = (count, rows) =>
  range(count).map(() => {
    const gain = 0.3 * random.float() - 0.1;
    return range(rows).map(() => gain + random.float() - 0.5);
  });
const near = (value, within) =>
  expect.toSatisfy((found) => Math.abs(found - value) <= within, `${value} ± ${within}`);

const outright = range(12).map(() => [random.int(1, 60), random.int(1, 40), random.int(1, 300)]);
const groups = [8, 10, 12, 12, 60, 100].map((rows) => {
  const seeds = seedsOf(random.int(2, 10), rows);
  const inputs = range(rows).map((row) => Math.floor(0.8 * row));
  return { seeds, inputs, comparison: compareAcrossSeeds(seeds, inputs) };
});
const bootstraps = [2, 3, 5].map((count) => seedsOf(count, 50));
let scipy;

beforeAll(() => {
  const input = JSON.stringify({
    outright,
    group: groups.map(({ seeds, inputs }) => [
      seeds,
      inputs,
      inputs.length <= 12 ? permutationTest(clustersOf(seeds, inputs)).interval : [],
    ]),
    bootstrap: bootstraps.map((seeds) => [seeds]),
  });
  const args = ["run", "--quiet", "--no-project", "--with", "scipy>=1.15", "python", "-B", "-c", PROGRAM];
  scipy = JSON.parse(execFileSync("uv", args, { input, encoding: "utf8" }));
}, 600_000);

function clustersOf(seeds, inputs) {
  const rows = groupBy(inputs.keys(), (row) => inputs[row]).values();
  return [...rows].map((cluster) => cluster.map((row) => mean(seeds.map((changes) => changes[row]))));
}

test("McNemar's test, its interval and Wilson's agree with SciPy", () => {
  for (const [index, [wins, losses, ties]] of outright.entries()) {
    const [p, interval, wilson] = scipy.outright[index];
    const rows = wins + losses + ties;
    expect(mcnemarP(wins, losses) / p).toBeCloseTo(1, 6);
    expect(signTest(wins, losses, ties).interval).toEqual(interval.map((end) => near(end, 0.003)));
    expect(wilsonInterval(wins / rows, rows)).toEqual(wilson.map((end) => near(end, 1e-7)));
  }
});

test("a group's test, its deviation and its margin for seeds agree with SciPy", () => {
  for (const [index, { seeds, inputs, comparison }] of groups.entries()) {
    const [p, ends, std, margin] = scipy.group[index];
    const gains = seeds.map(mean);
    expect(comparison.pValue).toEqual(near(p, inputs.length <= 12 ? 1e-12 : 0.02));
    // The interval ends just where SciPy's test begins to reject.
    if (ends.length > 0)
      expect(ends.flat().map((chance) => chance < 0.05)).toEqual([true, false, false, true]);
    expect(deviation(gains)).toBeCloseTo(std, 12);
    expect(methodInterval({ gain: 0, interval: [0, 0] }, gains)[1]).toBeCloseTo(Math.min(1, margin), 6);
  }
});

test("so does the bootstrap, within its own noise", () => {
  for (const [index, seeds] of bootstraps.entries()) {
    expect([bootstrapInterval([seeds[0]], 10_000), bootstrapInterval(seeds, 10_000)]).toEqual(
      scipy.bootstrap[index].map((interval) => interval.map((end) => near(end, 0.006))),
    );
  }
});
