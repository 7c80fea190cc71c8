import { parse, relative } from "node:path";
import { PausedError } from "../base/errors.ts";
import { notifier } from "../base/progress.ts";
import { CostCap } from "../model/cost-cap.ts";
import { type AdapterCall, adapterCommand } from "./adapter.ts";
import { asFault, type Fault } from "./fault.ts";
import type { ExternalSettings, Watcher } from "./options.ts";
import { callParser, noParser } from "./parser/parser.ts";
import { planCalls } from "./plan.ts";
import { rehearse } from "./rehearsal.ts";
import { DRY, requireEnvironment, shellLine } from "./shell.ts";
import { submit } from "./slurm.ts";
import { runTask } from "./task-run.ts";

type Facts = Awaited<ReturnType<typeof runTask>>["facts"];

export interface TaskResult extends Partial<Facts> {
  status: "completed" | "failed" | "paused" | "planned" | "submitted";
  task: string;
  label: string;
  model?: string;
  /** The adapter's command, of a plan. */
  command?: string;
  /** With --slurm. */
  script?: string;
  job?: string;
  error: string | null;
  out?: string;
}

/** Runs each chosen task in turn. What can be known to be wrong is thrown before the first one starts. */
export async function runExternal(
  settings: ExternalSettings,
  watcher: Watcher,
): Promise<{ result: TaskResult; fault?: Fault }[]> {
  const { signal } = watcher;
  const notify = notifier(watcher.onProgress);
  const plans = await planCalls(settings, notify);
  const isRehearsal = Boolean(process.env[DRY]);
  for (const plan of settings.dryRun || isRehearsal ? [] : plans) {
    if ("fault" in plan) continue;
    await requireEnvironment(plan.task, signal);
    if (plan.task.loader_parser === undefined) notify(noParser(plan.task).problem);
    else await callParser(plan.task, undefined, signal);
  }

  const costCap = CostCap.of(settings.maxCost);
  async function carryOut(call: AdapterCall): Promise<{ facts: Partial<TaskResult>; fault?: Fault }> {
    const planned = {
      status: "planned" as const,
      command: `[${call.task.name}] ${shellLine(adapterCommand(call))}`,
    };
    if (settings.dryRun) return { facts: planned };
    if (isRehearsal) {
      notify(`${DRY} is set, so nothing is run or kept.`);
      watcher.echo(await rehearse(call, signal));
      return { facts: planned };
    }
    if (settings.slurm) return { facts: await submit(call, settings, signal) };
    return runTask(call, { ...watcher, settings, costCap });
  }

  const { label } = settings;
  const endings: { result: TaskResult; fault?: Fault }[] = [];
  for (const plan of plans) {
    const names =
      "fault" in plan
        ? { task: parse(plan.file).name, label }
        : { task: plan.task.name, label, model: plan.directory.model, out: relative(".", plan.folder) };
    const { facts, fault } =
      "fault" in plan
        ? { facts: {}, fault: plan.fault }
        : await carryOut(plan).catch((error) => ({ facts: {}, fault: asFault(error) }));
    signal.throwIfAborted();
    const status = fault === undefined ? "completed" : fault instanceof PausedError ? "paused" : "failed";
    endings.push({ fault, result: { status, ...names, ...facts, error: fault?.message ?? null } });
  }
  return endings;
}
