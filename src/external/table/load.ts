import { readdirSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../../base/errors.ts";
import { isFolder } from "../../base/files.ts";
import { notifier, type OnProgress } from "../../base/progress.ts";
import { quote } from "../../base/text.ts";
import { readEntry, type TaskRow } from "../../protocol/table/entry.ts";
import { outputsFolder } from "../../protocol/table/options.ts";
import { isYamlPath, taskFiles } from "../discovery.ts";
import { asFault } from "../fault.ts";
import { readTask } from "../task.ts";
import { rowsOfEntry } from "./entry-rows.ts";

/** A row of the shared table. `run_id` is the run's label. */
export interface TableRow extends TaskRow {
  run_id: string;
  task: string;
  model: string;
}

export interface LoadOptions {
  /** Every label, if none is given. */
  label?: string;
  /** A name, or the path of an external task's YAML. */
  task?: string;
  model?: string;
  /** The folder of the table. */
  outputs?: string;
  /** Throw at what would otherwise be a notice. */
  strict?: boolean;
  signal?: AbortSignal;
  /** Gets a notice for each run that gives no rows, or doubtful ones. Without it they are process warnings. */
  onProgress?: OnProgress;
}

const asWarning: OnProgress = (progress) => progress.kind === "notice" && process.emitWarning(progress.text);

/** The rows of external tasks and of teamtune's own labelled runs, in the order of label, task and model. */
export async function loadRecords(options: LoadOptions = {}): Promise<TableRow[]> {
  const { label, model, strict, onProgress = asWarning, signal = new AbortController().signal } = options;
  const outputs = outputsFolder(options.outputs);
  const given = options.task && isYamlPath(options.task) ? await readTask(options.task) : undefined;
  const task = given?.name ?? options.task;
  const known = taskFiles();
  const notify = notifier(onProgress);
  const loaded: TableRow[][] = [];
  const passedOver: string[] = [];
  let matched = false;

  for (const { run_id, folder } of entriesUnder(outputs, label)) {
    const doubts: string[] = [];
    try {
      const entry = await readEntry(folder);
      if (!entry && (task ?? model) !== undefined) continue;
      if (!entry)
        throw new SetupError({ problem: "This run has not finished.", mend: "Wait, or run it again." });
      const names = { run_id, task: entry.task, model: entry.inference_model };
      if ((task ?? names.task) !== names.task || (model ?? names.model) !== names.model) {
        passedOver.push(`${names.task} on ${names.model}`);
        continue;
      }
      matched = true;
      const rows = await rowsOfEntry(folder, entry, {
        ...{ signal, taskFile: given?.file ?? known.get(entry.task), isGiven: given !== undefined },
        warn: (text) => doubts.push(text),
      });
      loaded.push(rows.map((row) => ({ ...names, ...row })));
    } catch (error) {
      doubts.push(`No rows. ${asFault(error).message}`);
    }
    if (strict && doubts[0])
      throw new SetupError({ problem: `${folder}: ${doubts[0]}`, mend: "It is an error under strict." });
    for (const doubt of doubts) notify(`${folder}: ${doubt}`);
  }
  if (!matched && passedOver.length > 0) {
    throw new SetupError({
      problem: `No run in ${join(outputs, label ?? "")} has that task and model.`,
      mend: `It holds: ${[...new Set(passedOver)].join(", ")}.`,
    });
  }
  return loaded.flat();
}

function entriesUnder(outputs: string, label: string | undefined) {
  const labels = foldersIn(outputs);
  if (label === undefined ? labels.length === 0 : !labels.includes(label)) {
    throw new SetupError({
      problem: `${outputs} holds no run${label === undefined ? "" : ` with the label ${quote(label)}`}.`,
      mend:
        labels.length > 0
          ? `Choose one of: ${labels.join(", ")}.`
          : "Give a run --label, or name another folder with --outputs.",
    });
  }
  return (label === undefined ? labels : [label]).flatMap((run_id) =>
    foldersIn(join(outputs, run_id)).flatMap((task) =>
      foldersIn(join(outputs, run_id, task)).map((model) => ({
        run_id,
        folder: join(outputs, run_id, task, model),
      })),
    ),
  );
}

export function foldersIn(folder: string): string[] {
  if (!isFolder(folder)) return [];
  return readdirSync(folder)
    .filter((name) => !name.startsWith(".") && isFolder(join(folder, name)))
    .sort();
}
