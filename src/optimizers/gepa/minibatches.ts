import { at, range } from "../../base/lists.ts";
import type { Random } from "../../base/random.ts";

/** Gives each iteration its slice of a shuffle, so that no row comes again before all have come once. */
export function minibatches<Row>(
  rows: readonly Row[],
  size: number,
  random: Random,
): (iteration: number) => Row[] {
  const length = Math.ceil(rows.length / size) * size;
  let order: Row[] = [];
  let shuffledInEpoch = 0;
  return (iteration) => {
    const epoch = Math.floor((iteration * size) / length);
    if (order.length === 0 || epoch > shuffledInEpoch) {
      const shuffled = random.shuffle(rows);
      const padding = range(length - rows.length).map((index) => at(shuffled, -1 - (index % rows.length)));
      order = [...shuffled, ...padding];
      shuffledInEpoch = epoch;
    }
    const start = (iteration * size) % length;
    return order.slice(start, start + size);
  };
}
