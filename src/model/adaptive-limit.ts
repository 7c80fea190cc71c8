import pLimit from "p-limit";
import { TransientError } from "./errors.ts";

/** Limits calls in flight as TCP does: half as many after an overload, then one more for each round of successes. */
export function adaptiveLimit(most: number): <T>(call: () => Promise<T>) => Promise<T> {
  const limit = pLimit(most);
  let successes = 0;
  let cuts = 0;

  return (call) =>
    limit(async () => {
      const cutsAtStart = cuts;
      try {
        const result = await call();
        if (limit.concurrency < most && ++successes >= limit.concurrency) {
          limit.concurrency++;
          successes = 0;
        }
        return result;
      } catch (error) {
        // Calls that were already in flight at the last cut report the same overload again.
        if (error instanceof TransientError && error.details.overloaded && cuts === cutsAtStart) {
          limit.concurrency = Math.ceil(Math.min(limit.concurrency, limit.activeCount) / 2);
          successes = 0;
          cuts++;
        }
        throw error;
      }
    });
}
