export type Awaitable<T> = T | Promise<T>;

/** An item that the caller knows to be there. A negative index counts from the end. */
export function at<T>(items: readonly T[], index: number): T {
  if (index >= items.length || index < -items.length) {
    throw new RangeError(`No item ${index} in a list of ${items.length}.`);
  }
  return items.at(index) as T;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

/** The first item with the highest value. */
export function maxBy<T>(items: readonly T[], worthOf: (item: T) => number): T {
  return items.reduce((best, item) => (worthOf(item) > worthOf(best) ? item : best));
}

/** Groups in order of first appearance. */
export function groupBy<T, Key>(items: Iterable<T>, keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** Gives 0 the first time that it sees a key, then 1, and so on. */
export function occurrenceCounter(): (key: string) => number {
  const counts = new Map<string, number>();
  return (key) => {
    const earlier = counts.get(key) ?? 0;
    counts.set(key, earlier + 1);
    return earlier;
  };
}

/** Whether both have the same length, and agree item by item. It stops at the first that do not. */
export function pairwise<T>(a: Iterable<T>, b: Iterable<T>, agree: (a: T, b: T) => boolean): boolean {
  const others = b[Symbol.iterator]();
  for (const item of a) {
    const other = others.next();
    if (other.done || !agree(item, other.value)) return false;
  }
  return others.next().done === true;
}
