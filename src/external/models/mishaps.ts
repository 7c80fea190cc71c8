import { PausedError } from "../../base/errors.ts";
import { TransientError } from "../../model/errors.ts";

export interface Mishap {
  /** Stands for the request. */
  key: string;
  atMs: number;
  /** Of a call that failed for good. One without was refused, gave no text, or was answered when asked again. */
  error?: unknown;
}

/** The calls that a task may have caught, and turned into a score. */
export class Mishaps {
  readonly #failed = new Map<string, Mishap[]>();
  readonly #doubtful: Mishap[] = [];

  failed(key: string, error: unknown): void {
    const earlier = this.#failed.get(key) ?? [];
    earlier.push({ key, error, atMs: Date.now() });
    this.#failed.set(key, earlier);
  }

  doubt(key: string): void {
    this.#doubtful.push({ key, atMs: Date.now() });
  }

  /** The same request after a failure is likely a retry, but it may be another row's. */
  answered(key: string, askedMs: number): void {
    const [first] = this.#failed.get(key) ?? [];
    if (!first || first.atMs > askedMs) return;
    this.#failed.delete(key);
    this.#doubtful.push({ key, atMs: first.atMs });
  }

  all(): Mishap[] {
    return [...[...this.#failed.values()].flat(), ...this.#doubtful];
  }
}

/** A request that the task itself tried several times failed once. */
export function countsOf(mishaps: readonly Mishap[]) {
  const failures = mishaps.filter(({ error }) => error !== undefined);
  return {
    failed_calls: new Set(failures.map(({ key }) => key)).size,
    doubtful_calls: mishaps.length - failures.length,
  };
}

/** An outage may hit one call and spare the next. A wrong key or a spent cap meets them all. */
export function isOutage(error: unknown): boolean {
  return error instanceof PausedError && error.cause instanceof TransientError;
}
