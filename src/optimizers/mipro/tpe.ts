import { at, maxBy, range, sum } from "../../base/lists.ts";
import type { Random } from "../../base/random.ts";

/** One chosen value for each variable. */
export type Point = readonly number[];

export interface Observation {
  point: Point;
  score: number;
}

const UNIFORM_OBSERVATIONS = 10;
const GOOD_SHARE = 0.1;
const MOST_GOOD = 25;
const NEWEST_AT_FULL_WEIGHT = 25;
const DRAWS = 24;

/**
 * The next point to try, by a multivariate tree-structured Parzen estimator over categorical
 * variables. `sizes` gives each variable's number of values; `observations` are oldest first.
 */
export function nextPoint(
  sizes: readonly number[],
  observations: readonly Observation[],
  random: Random,
): Point {
  if (observations.length < UNIFORM_OBSERVATIONS) return sizes.map((size) => random.int(0, size - 1));
  const goodCount = Math.min(Math.ceil(GOOD_SHARE * observations.length), MOST_GOOD);
  const top = new Set(observations.toSorted((a, b) => b.score - a.score).slice(0, goodCount));
  const pointsWhere = (good: boolean) =>
    observations.filter((seen) => top.has(seen) === good).map(({ point }) => point);
  const [good, bad] = [mixture(sizes, pointsWhere(true)), mixture(sizes, pointsWhere(false))];
  return maxBy(
    range(DRAWS).map(() => good.draw(random)),
    (point) => good.density(point) / bad.density(point),
  );
}

/** One component that leans toward each point, and one that is uniform. */
function mixture(sizes: readonly number[], points: readonly Point[]) {
  const floor = 1 / (points.length + 1);
  const component = (weight: number, toward?: Point) => ({
    weight,
    chance: (variable: number, value: number) =>
      (floor + Number(toward?.[variable] === value)) /
      (floor * at(sizes, variable) + Number(toward !== undefined)),
  });
  const components = [
    ...points.map((point, index) => component(ageWeight(index, points.length), point)),
    component(1),
  ];
  const totalWeight = sum(components.map(({ weight }) => weight));
  return {
    density: (point: Point) =>
      sum(
        components.map(({ weight, chance }) =>
          point.reduce((product, value, variable) => product * chance(variable, value), weight / totalWeight),
        ),
      ),
    draw(random: Random): Point {
      const { chance } = random.weighted(components, ({ weight }) => weight);
      return sizes.map((size, variable) => random.weighted(range(size), (value) => chance(variable, value)));
    },
  };
}

function ageWeight(index: number, count: number): number {
  const old = count - NEWEST_AT_FULL_WEIGHT;
  if (index >= old) return 1;
  return 1 / count + (1 - 1 / count) * (index / Math.max(1, old - 1));
}
