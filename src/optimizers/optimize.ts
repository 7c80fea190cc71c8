import type { Plan } from "../protocol/dry-run.ts";
import type { JobResult, PhaseResult } from "../protocol/job-result.ts";
import { type OptimizeOptions, parseJobOptions } from "../protocol/options.ts";
import { runJob } from "../protocol/run-job.ts";
import { resolveMethod } from "./methods.ts";

/** Runs one job: search, validate, test, verdict. Called again with the same options, it resumes. */
export function optimize(
  options: OptimizeOptions & { phase?: "all" | "test"; dryRun?: false },
): Promise<JobResult>;
export function optimize(options: OptimizeOptions & { dryRun: true }): Promise<Plan>;
export function optimize(options: OptimizeOptions): Promise<JobResult | PhaseResult | Plan>;
export async function optimize(options: OptimizeOptions): Promise<JobResult | PhaseResult | Plan> {
  const settings = parseJobOptions(options);
  return runJob(settings, await resolveMethod(settings));
}
