/** What long work tells its caller. Later releases may add kinds, so ignore those you do not know. */
export type Progress =
  | { kind: "notice"; text: string }
  | { kind: "download"; name: string; doneBytes: number; totalBytes: number }
  | {
      kind: "work";
      phase: "optimize" | "validate" | "test" | "run";
      /** Rollouts finished in this phase. While optimizing, the budget spent. */
      done: number;
      /** Rollouts in this phase. While optimizing, the budget, which a search may not use up. */
      total: number;
      /** The part of `done` that was read back from an earlier process, at no cost. */
      resumed: number;
      tokens: number;
      /** Dollars billed so far, where all prices are known. */
      paidUsd?: number;
      /** The best score that the search has reported; in a run, the mean so far. */
      score?: number;
    }
  /** A sweep is building its configurations, before any call. */
  | { kind: "plan"; done: number; total: number }
  | {
      kind: "sweep";
      /** Jobs that have ended. Of those, `resumed` were finished before, and `unfinished` failed or paused. */
      done: number;
      total: number;
      resumed: number;
      unfinished: number;
      running: number;
      /** Of the jobs that this process has worked on. */
      rollouts: number;
      tokens: number;
      /** Dollars billed so far to all its jobs, for the models whose price is known. */
      paidUsd: number;
    };

export type OnProgress = (progress: Progress) => void;

export type Notify = (text: string) => void;

/** Says each thing once, however often there is cause. */
export function notifier(onProgress: OnProgress): Notify {
  const told = new Set<string>();
  return (text) => {
    if (!told.has(text)) onProgress({ kind: "notice", text });
    told.add(text);
  };
}
