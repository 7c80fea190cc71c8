import type { OnProgress, Progress } from "../base/progress.ts";

/** A sweep may run for days, and lose its workers more than once. */
const QUIET_MS = 30 * 60_000;

export type OnJobsProgress = (progress: Progress, job?: string) => void;

/** Many jobs have the same thing to say. It is passed on once, with the first that said it. */
export function withoutRepeats(onProgress: OnProgress = () => {}): OnJobsProgress {
  const toldAtMs = new Map<string, number>();
  return (progress, job) => {
    if (progress.kind !== "notice") return onProgress(progress);
    const { text } = progress;
    if (performance.now() - (toldAtMs.get(text) ?? -Infinity) < QUIET_MS) return;
    toldAtMs.set(text, performance.now());
    onProgress({ kind: "notice", text: job === undefined ? text : `${text} (${job})` });
  };
}
