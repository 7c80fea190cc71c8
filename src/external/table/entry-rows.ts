import { join } from "node:path";
import { digest } from "../../base/digest.ts";
import { SetupError } from "../../base/errors.ts";
import { readLines } from "../../base/files.ts";
import { parseJson } from "../../base/json.ts";
import type { Notify } from "../../base/progress.ts";
import type { Entry, TaskRow } from "../../protocol/table/entry.ts";
import { asMetadata, type Metadata } from "../artifacts/record.ts";
import { asFault } from "../fault.ts";
import { readTask } from "../task.ts";
import { doubtsAbout } from "./doubts.ts";
import { ParsedRow, rowsOfRun } from "./task-rows.ts";

interface Reader {
  /** The YAML of a task with the entry's name, if one can be found. */
  taskFile: string | undefined;
  /** Whether the user gave that file, and so vouches that it is the same task. */
  isGiven: boolean;
  signal: AbortSignal;
  warn: Notify;
}

/** A task that can be found is parsed afresh, so that a mended parser counts. Else the rows are those of its run. */
export async function rowsOfEntry(folder: string, entry: Entry, reader: Reader): Promise<TaskRow[]> {
  const metadata = asMetadata(folder, entry);
  const { artifacts, exit_code, error, later_error, run_folder } = metadata;
  const parsed = run_folder === undefined ? await parsedAfresh(folder, metadata, reader) : undefined;
  const rows = parsed ?? (await storedRows(folder, metadata));
  if (error || exit_code) reader.warn(`Its run did not end well: ${error ?? `exit ${exit_code}.`}`);
  if (later_error)
    reader.warn(`The rows are of an earlier run, since the latest did not finish: ${later_error}`);
  for (const doubt of doubtsAbout(rows, artifacts)) reader.warn(doubt);
  return rows;
}

/** Undefined where the stored rows must do. */
async function parsedAfresh(folder: string, metadata: Metadata, reader: Reader) {
  const { taskFile, isGiven, warn } = reader;
  if (taskFile === undefined) return undefined;
  try {
    const task = await readTask(taskFile);
    const { rows, evalFault } = await rowsOfRun(task, { folder, artifacts: metadata.artifacts }, reader);
    if (evalFault && metadata.rows) throw evalFault;
    if (evalFault) warn(evalFault.problem);
    const mayBeAnother = !isGiven && metadata.rows && task.adapter !== metadata.adapter;
    if (!mayBeAnother || digest(rows) === digest(await storedRows(folder, metadata))) return rows;
    warn(
      `${taskFile} is not where this run's task was, and gives other rows. The stored ones are used; give that file as the task to use its parser.`,
    );
  } catch (error) {
    if (!metadata.rows) throw error;
    warn(`${asFault(error).problem} The rows that its run stored are used.`);
  }
  return undefined;
}

async function storedRows(
  folder: string,
  { rows: file, task, error, rows_error }: Metadata,
): Promise<TaskRow[]> {
  if (!file) {
    throw new SetupError({
      problem: error ?? rows_error ?? "None were stored.",
      mend: `To parse its output, put the task ${task} on TEAMTUNE_INCLUDE_PATH, or give its YAML as the task.`,
    });
  }
  const rows: TaskRow[] = [];
  for await (const line of readLines(join(folder, file))) {
    const { data } = ParsedRow.safeParse(parseJson(line));
    if (!data)
      throw new SetupError({
        problem: `${file} is damaged at line ${rows.length + 1}.`,
        mend: "Run the task again.",
      });
    rows.push(data);
  }
  return rows;
}
