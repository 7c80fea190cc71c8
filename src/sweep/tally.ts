import { sum } from "../base/lists.ts";
import type { OnProgress, Progress } from "../base/progress.ts";
import type { OnJobsProgress } from "./notices.ts";
import type { PlannedJob } from "./plan.ts";
import type { Ending } from "./schedule.ts";

type Work = Extract<Progress, { kind: "work" }>;

/** Adds up the progress of all jobs for one view, and keeps how each ended. */
export class Tally {
  readonly endings = new Map<PlannedJob, Ending>();
  readonly #counts;

  constructor(
    jobs: readonly PlannedJob[],
    /** What each was billed before, in dollars. */
    private readonly paidBefore: ReadonlyMap<PlannedJob, number>,
    private readonly onProgress: OnJobsProgress,
  ) {
    for (const job of jobs)
      if (job.finished) this.endings.set(job, { status: "completed", ...job.finished, error: null });
    const resumed = this.endings.size;
    const paidUsd = sum([...paidBefore.values()]);
    this.#counts = {
      done: resumed,
      total: jobs.length,
      resumed,
      running: 0,
      unfinished: 0,
      rollouts: 0,
      tokens: 0,
      paidUsd,
    };
  }

  /** Returns the way to tell of this job's progress. */
  start(job: PlannedJob): OnProgress {
    let last: Partial<Work> = { paidUsd: this.paidBefore.get(job) };
    this.#counts.running++;
    return (progress) => {
      if (progress.kind !== "work") return this.onProgress(progress, job.name);
      const paidUsd = progress.paidUsd ?? last.paidUsd ?? 0;
      this.#counts.rollouts += progress.done - (progress.phase === last.phase ? (last.done ?? 0) : 0);
      this.#counts.tokens += progress.tokens - (last.tokens ?? 0);
      this.#counts.paidUsd += paidUsd - (last.paidUsd ?? 0);
      last = { ...progress, paidUsd };
      this.#show();
    };
  }

  end(job: PlannedJob, ending: Ending): void {
    this.endings.set(job, ending);
    this.#counts.running--;
    this.#counts.done++;
    if (ending.status !== "completed") this.#counts.unfinished++;
    if (ending.error)
      this.onProgress({ kind: "notice", text: `A job ${ending.status}. ${ending.error}` }, job.name);
    this.#show();
  }

  #show(): void {
    this.onProgress({ kind: "sweep", ...this.#counts });
  }
}
