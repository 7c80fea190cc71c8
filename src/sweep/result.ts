import { groupBy, sum } from "../base/lists.ts";
import type { Usage } from "../model/usage.ts";
import type { Kind } from "../protocol/store/manifest.ts";
import type { JobNames } from "./folders.ts";
import type { Figures } from "./kinds.ts";
import type { PlannedJob, Unplanned } from "./plan.ts";
import type { Ending } from "./schedule.ts";

type Status = "completed" | "failed" | "paused" | "skipped" | "planned";

/** One job or run of a sweep. One that could not be planned has only its name, status and error. */
export type SweepEntry = {
  name: string;
  status: Status;
  error: string | null;
  out?: string;
} & Partial<JobNames> &
  Figures;

interface Overview {
  kind: Kind;
  /** These two leave out what was skipped. */
  configurations: number;
  jobs: number;
  counts: Record<Status, number>;
  results: SweepEntry[];
  out: string;
}

export interface SweepResult extends Overview {
  /** `paused` if the same call has more to do; else `failed` if any job failed. */
  status: "completed" | "failed" | "paused";
  /** What its jobs were really billed, over all the processes that did the work. */
  paid: Usage;
}

export interface SweepPlan extends Overview {
  status: "planned";
  /** For the jobs that are not finished, with each baseline counted once. */
  estimate: {
    rollouts: number;
    model_calls: number;
    /** Null when a price is unknown, or a job could not be planned. */
    cost_usd: number | null;
  };
}

export interface Planned {
  kind: Kind;
  configurations: number;
  jobs: PlannedJob[];
  unplanned: Unplanned[];
  out: string;
}

export function resultOf(
  planned: Planned,
  endings: ReadonlyMap<PlannedJob, Ending>,
  paid: Usage,
): SweepResult {
  const overview = overviewOf(planned, (job) => endings.get(job) ?? { status: "paused", error: null });
  const { paused, failed } = overview.counts;
  return { status: paused > 0 ? "paused" : failed > 0 ? "failed" : "completed", paid, ...overview };
}

export function planOf(planned: Planned): SweepPlan {
  const overview = overviewOf(planned, ({ finished }) => ({
    status: finished ? "completed" : "planned",
    ...finished,
    error: null,
  }));
  const estimates = planned.jobs.flatMap(({ estimate }) => estimate ?? []);
  const costs = estimates.flatMap(({ cost_usd }) => cost_usd ?? []);
  const isWhole = costs.length === estimates.length && overview.jobs === planned.jobs.length;
  const estimate = {
    rollouts: sum(estimates.map(({ rollouts }) => rollouts)),
    model_calls: sum(estimates.map(({ model_calls }) => model_calls)),
    cost_usd: isWhole ? sum(costs) : null,
  };
  return { status: "planned", estimate, ...overview };
}

function overviewOf(
  { kind, configurations, jobs, unplanned, out }: Planned,
  endingOf: (job: PlannedJob) => Omit<SweepEntry, "name">,
): Overview {
  const results = [
    ...jobs.map((job) => ({ name: job.name, ...job.names, ...endingOf(job), out: job.out })),
    ...unplanned,
  ];
  const byStatus = groupBy<SweepEntry, Status>(results, ({ status }) => status);
  const count = (status: Status) => byStatus.get(status)?.length ?? 0;
  const counts = {
    completed: count("completed"),
    failed: count("failed"),
    paused: count("paused"),
    skipped: count("skipped"),
    planned: count("planned"),
  };
  return { kind, configurations, jobs: results.length - counts.skipped, counts, out, results };
}
