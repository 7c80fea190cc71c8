import { mkdir, readdir, rm } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { PausedError, SetupError } from "../base/errors.ts";
import { groupBy, mean } from "../base/lists.ts";
import { type Notify, notifier } from "../base/progress.ts";
import type { CostCap } from "../model/cost-cap.ts";
import { Account, type AccountLine } from "../protocol/account.ts";
import { Meter } from "../protocol/meter.ts";
import { Journal } from "../protocol/store/journal.ts";
import { FILES } from "../protocol/store/layout.ts";
import { lockFolder } from "../protocol/store/lock.ts";
import { onDisk, writeLines } from "../protocol/store/sealed.ts";
import { ROWS, type TaskRow, writeEntry } from "../protocol/table/entry.ts";
import { tidy } from "../stats/evidence.ts";
import { type AdapterCall, adapterCommand } from "./adapter.ts";
import { collect } from "./artifacts/collect.ts";
import { EARLIER_INFERENCE, earlierInference } from "./artifacts/earlier-inference.ts";
import { linked, unlink } from "./artifacts/links.ts";
import { SIDECAR } from "./artifacts/markers.ts";
import { merged } from "./artifacts/merge.ts";
import { type Artifacts, ATTEMPTS, readMetadata, recorded, standing } from "./artifacts/record.ts";
import { type Attempt, attempt } from "./attempt.ts";
import { AdapterFailed, asFault, ExternalFault } from "./fault.ts";
import { isExplained, isOutage } from "./models/hub-host.ts";
import type { ExternalSettings, Watcher } from "./options.ts";
import { environmentName } from "./shell.ts";
import { doubtsAbout, RowsWithheld, rowsOfRun } from "./table/task-rows.ts";
import { STAGES } from "./task.ts";
import { takeTurn } from "./turn-taking.ts";

export type Fault = SetupError | PausedError;

interface Means extends Watcher {
  settings: ExternalSettings;
  /** One for all the tasks of a command. */
  costCap: CostCap | undefined;
}

/** Runs one task into its folder of the shared table. A fault after the adapter started is given, not thrown. */
export async function runTask(call: AdapterCall, means: Means) {
  const { settings, signal, onProgress, costCap } = means;
  const { task, directory, folder } = call;
  const closers: (() => unknown)[] = [await takeTurn(task, settings.outputs, signal, notifier(onProgress))];
  try {
    await onDisk(folder, () => mkdir(join(folder, ATTEMPTS), { recursive: true }));
    closers.push(await lockFolder(folder));
    const journal = await Journal.open<AccountLine>(join(folder, ATTEMPTS, FILES.account));
    closers.push(() => journal.close());
    const all = [directory.model, directory.judge].map((name) => directory.address(name));
    const account = new Account(new Meter(onProgress), { all, ofTeam: [] }, costCap);
    account.keepIn(journal);
    return await runInFolder(call, means, account);
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

async function runInFolder(call: AdapterCall, means: Means, account: Account) {
  const { settings, signal } = means;
  const { task, directory, folder, label, limit, mode } = call;
  const notices = new Set<string>();
  const warn = notifier((progress) => {
    if (progress.kind === "notice") notices.add(progress.text);
    means.onProgress(progress);
  });
  const earlier = await readMetadata(folder);
  const numbers = (await readdir(join(folder, ATTEMPTS))).map(Number).filter(Number.isInteger);
  const number = Math.max(0, ...numbers) + 1;
  const own = join(ATTEMPTS, String(number));
  const log = join(folder, own, "adapter.log");
  const tried = STAGES.filter((stage) => mode === "both" || mode === stage);
  const env = await runEnvironment(call, settings.outputs, earlier?.artifacts ?? {}, warn);
  await onDisk(folder, async () => {
    await mkdir(join(folder, own));
    await rm(join(folder, SIDECAR), { force: true });
    // An adapter that wrote through an old link would change our copy.
    for (const stage of tried) await unlink(folder, stage);
  });

  const ended = await attempt(call, { ...means, account, log, env });
  const fresh = await collect(call, ended, { number, outputs: settings.outputs, warn });
  // Stopped before it announced anything, the attempt changes nothing: the earlier run stands as what it is.
  const changesNothing = signal.aborted && recorded(fresh).length === 0;
  const artifacts = merged(earlier?.artifacts ?? {}, fresh, {
    attempt: number,
    tried: changesNothing ? [] : tried,
    warn,
  });
  for (const [stage, artifact] of recorded(artifacts))
    artifacts[stage] = await linked(folder, stage, artifact);
  if (changesNothing) signal.throwIfAborted();

  const save = (outcome: { rows: string | null; error: string | null }) =>
    writeEntry(
      folder,
      {
        ...{ label, mode, artifacts, task: task.name, adapter: task.adapter, attempt: number, ...outcome },
        inference_model: directory.model,
        judge_model: standing(artifacts.eval)?.judge_model ?? directory.judge,
        limit: limit ?? null,
        environment: environmentName(task),
        command: adapterCommand(call),
        exit_code: ended.exitCode,
      },
      earlier,
    );
  // First without rows, so that the output is on record whatever the parser does.
  await save({ rows: null, error: "Its output was not parsed." });
  signal.throwIfAborted();
  const parsed = await rowsOfRun(task, { folder, artifacts }, { signal, warn }).catch(asFault);
  const rows = parsed instanceof SetupError ? [] : parsed;
  if (rows.length > 0) {
    await writeLines(join(folder, own, ROWS), rows);
    for (const doubt of doubtsAbout(rows, artifacts)) warn(doubt);
    if (tried.includes("eval") && !fresh.eval) warn(`${task.adapter} announced no eval artifact.`);
  }
  const fault = faultOf(call, ended, log) ?? (parsed instanceof SetupError ? noRows(parsed) : undefined);
  await save({ rows: rows.length > 0 ? join(own, ROWS) : null, error: fault?.message ?? null });

  const { paid, notices: ofModels } = account.statement();
  const bill = { usage: ended.usage, paid, notices: [...ofModels, ...notices] };
  return {
    fault,
    facts: { ...tally(rows), failed_calls: ended.failures.length, ...bill, log: relative(".", log) },
  };
}

async function runEnvironment(
  { task, folder, mode }: AdapterCall,
  outputs: string,
  earlier: Artifacts,
  warn: Notify,
) {
  const scratch = resolve(outputs, ".scratch", relative(outputs, folder));
  const inference = mode === "eval" ? standing(earlier.inference) : undefined;
  if (mode === "eval" && !inference?.exists && task.stages.includes("inference"))
    warn(`${folder} holds no inference output, so there will be no rows unless the adapter announces one.`);
  const spare = join(scratch, ".earlier-inference");
  await rm(spare, { recursive: true, force: true });
  return {
    TEAMTUNE_SCRATCH: scratch,
    [EARLIER_INFERENCE]: inference?.exists
      ? await earlierInference(task, folder, inference, spare)
      : undefined,
  };
}

/** A task may cope with an outage by leaving a row unscored. Any other failure of a call is the run's. */
function faultOf({ task }: AdapterCall, { stoppedBy, exitCode, lastLines, failures }: Attempt, log: string) {
  const errors = failures.map(({ error }) => error);
  const cause =
    stoppedBy ?? errors.find((error) => !isOutage(error)) ?? (exitCode === 0 ? undefined : errors[0]);
  if (cause !== undefined && !isExplained(cause)) throw cause;
  if (exitCode === 0 || (cause && !isOutage(cause)) || stoppedBy) return cause;
  const [lastLine] = lastLines.split("\n").slice(-1);
  return new AdapterFailed(exitCode, {
    problem: `${task.adapter} failed with exit ${exitCode}${lastLine ? ` (${lastLine})` : ""}.`,
    mend: cause ? `A model call had failed: ${cause.message}` : `Its output is in ${relative(".", log)}.`,
  });
}

function noRows(reason: SetupError): Fault {
  if (reason instanceof RowsWithheld) return new PausedError(reason);
  return new ExternalFault("no_rows", {
    problem: `The adapter ended well, but added no row. ${reason.problem}`,
    mend: reason.mend,
  });
}

/** A score means nothing without its metric, so there is no mean over all. */
function tally(rows: readonly TaskRow[]) {
  const scored = rows.filter(({ eval_score }) => eval_score !== null);
  const numeric = scored.filter(({ eval_score }) => typeof eval_score !== "string");
  const metrics = [...groupBy(numeric, ({ metric }) => metric ?? "")].map(
    ([name, group]) =>
      [
        name,
        { n: group.length, mean: tidy(mean(group.map(({ eval_score }) => Number(eval_score)))) },
      ] as const,
  );
  return { n: rows.length, unscored: rows.length - scored.length, metrics: Object.fromEntries(metrics) };
}
