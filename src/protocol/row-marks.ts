import { dirname, join } from "node:path";
import { digest } from "../base/digest.ts";
import { inputKey, type Row } from "../data/row.ts";
import type { Cell } from "../rollout/cell.ts";
import { readFinishedJob } from "./finished-job.ts";
import type { Optimization } from "./search-phase.ts";
import { FILES } from "./store/layout.ts";
import { readSealed } from "./store/sealed.ts";

/** Short digests, by which `compare` tells whether two folders mean the same row. */
export interface RowMarks {
  input: string;
  gold: string;
  /** Of its `splitGroup`, if it has one. */
  group?: string;
}

export const markOf = (value: unknown) => digest(value).slice(0, 16);
export const inputMark = (row: Row) => markOf(inputKey(row));

export function marksOf(row: Row): RowMarks {
  const { gold, splitGroup } = row;
  return {
    input: inputMark(row),
    gold: markOf(gold),
    ...(splitGroup !== undefined && { group: markOf(splitGroup) }),
  };
}

/** Where a cell's seed prompts are those of a finished job: the marks of the inputs that they were tuned on. */
export async function seedPromptsTunedOn(cell: Cell): Promise<string[]> {
  const folders = new Set(cell.seedFiles.map((file) => dirname(dirname(file))));
  // Most prompts come from no job.
  const marks = [...folders].map((folder) => deployedPromptsTunedOn(folder, cell).catch(() => []));
  return (await Promise.all(marks)).flat();
}

async function deployedPromptsTunedOn(folder: string, { rows, names }: Cell): Promise<string[]> {
  const { manifest, selection, test } = await readFinishedJob(folder);
  if (test.tuned_on) return test.tuned_on;
  // A stored job may have only the ids, which mean nothing in another task.
  const search = await readSealed<Optimization>(join(folder, FILES.optimization));
  if (!search || !selection.selected_candidate || manifest.cell.task !== names.task) return [];
  const ids = new Set([...search.training_ids, ...search.validation_ids]);
  return rows.filter(({ id }) => ids.has(id)).map(inputMark);
}
