import { join } from "node:path";
import { PausedError, SetupError } from "../base/errors.ts";
import type { Notify } from "../base/progress.ts";
import { writeLines } from "../protocol/store/sealed.ts";
import { ROWS, type TaskRow, writeEntry } from "../protocol/table/entry.ts";
import { type AdapterCall, adapterCommand } from "./adapter.ts";
import type { Authors } from "./artifacts/authors.ts";
import { collect } from "./artifacts/collect.ts";
import { linked } from "./artifacts/links.ts";
import { displacements, merged } from "./artifacts/merge.ts";
import { attemptFolder, type Metadata, recorded, standing } from "./artifacts/record.ts";
import type { Attempt } from "./attempt.ts";
import { faultOf } from "./attempt-fault.ts";
import { asFault, ExternalFault, type Fault } from "./fault.ts";
import type { ExternalSettings } from "./options.ts";
import { environmentName } from "./shell.ts";
import { doubtsAbout } from "./table/doubts.ts";
import { RowsWithheld, rowsOfRun } from "./table/task-rows.ts";

interface Setting {
  number: number;
  earlier: Metadata | undefined;
  authors: Authors;
  settings: ExternalSettings;
  signal: AbortSignal;
  warn: Notify;
}

/** Keeps what an attempt made, parses it, and decides what the run's entry in the table now is. */
export async function settle(
  call: AdapterCall,
  ended: Attempt,
  setting: Setting,
): Promise<{ rows: TaskRow[]; fault?: Fault }> {
  const { task, directory, folder, label, limit, mode } = call;
  const { number, earlier, authors, settings, signal, warn } = setting;
  const before = earlier?.artifacts ?? {};
  const fresh = await collect(call, ended, { number, settings, warn });
  const artifacts = merged(call, { earlier: before, fresh }, { attempt: number, authors, warn });
  await authors.save();

  async function save(metadata: Metadata): Promise<void> {
    const links = { ...metadata.artifacts };
    for (const [stage, artifact] of recorded(links)) links[stage] = await linked(folder, stage, artifact);
    await writeEntry(folder, { ...metadata, artifacts: links }, earlier);
  }
  /** An outage or Ctrl-C says nothing against a finished run, which stays in the table as what it is. */
  async function keepsEarlier(cause: string): Promise<boolean> {
    if (!earlier?.rows || earlier.error) return false;
    await save({ ...earlier, later_error: cause });
    warn("The table keeps the rows of the earlier run.");
    return true;
  }

  const failure = signal.aborted ? undefined : faultOf(call, ended, settings.allowFailedCalls);
  const error = signal.aborted ? "It was interrupted." : (failure?.message ?? null);
  const wasCut = signal.aborted || ended.stoppedBy !== undefined || ended.mishaps.some((one) => one.error);
  if (error && wasCut && (await keepsEarlier(error))) return { rows: [], fault: failure };

  const metadata: Metadata = {
    ...{ label, mode, artifacts, error, task: task.name, adapter: task.adapter, attempt: number },
    inference_model: directory.model,
    judge_model: standing(artifacts.eval)?.judge_model ?? directory.judge,
    limit: limit ?? null,
    environment: environmentName(task),
    command: adapterCommand(call),
    exit_code: ended.exitCode,
  };
  // First without rows, so that the output is on record whatever becomes of the parser.
  await save(metadata);
  signal.throwIfAborted();
  const parsed = await rowsOfRun(task, { folder, artifacts }, { signal, warn }).catch(asFault);
  if (parsed instanceof RowsWithheld && (await keepsEarlier(parsed.message)))
    return { rows: [], fault: noRows(parsed) };
  for (const notice of displacements(before, artifacts)) warn(notice);
  if (parsed instanceof SetupError) {
    await save({ ...metadata, rows_error: parsed.message });
    return { rows: [], fault: failure ?? noRows(parsed) };
  }

  const { rows, evalFault } = parsed;
  const file = join(attemptFolder(number), ROWS);
  await writeLines(join(folder, file), rows);
  const fault = failure ?? (evalFault && new ExternalFault("no_rows", evalFault));
  await save({ ...metadata, rows: file, error: fault?.message ?? null });
  for (const doubt of doubtsAbout(rows, artifacts)) warn(doubt);
  if (mode !== "inference" && !fresh.eval) warn(`${task.adapter} announced no eval artifact.`);
  return { rows, fault };
}

function noRows(reason: SetupError): Fault {
  if (reason instanceof RowsWithheld) return new PausedError(reason);
  return new ExternalFault("no_rows", {
    problem: `The adapter ended well, but added no row. ${reason.problem}`,
    mend: reason.mend,
  });
}
