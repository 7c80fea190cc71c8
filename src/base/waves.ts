import pLimit from "p-limit";

/** Like `Promise.all`, but it fails only when all have ended, so paid work is never left running. */
export async function together<T>(work: readonly Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** Maps in order, `concurrency` at a time. After a failure it starts no more, and lets the rest finish. */
export async function wave<Item, Result>(
  items: readonly Item[],
  concurrency: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(concurrency);
  let failure: { error: unknown } | undefined;
  const attempt = async (item: Item) => {
    if (failure) throw failure.error;
    try {
      return await work(item);
    } catch (error) {
      failure ??= { error };
      throw failure.error;
    }
  };
  return together(items.map((item) => limit(attempt, item)));
}
