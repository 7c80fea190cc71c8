import { parse } from "node:path";
import type { OnProgress } from "../base/progress.ts";
import type { DataChoice } from "./options.ts";
import type { Row } from "./row.ts";
import { isTablePath, TABLE_ENDINGS } from "./table.ts";
import { readRows } from "./table-rows.ts";

export interface LoadContext {
  signal: AbortSignal;
  onProgress: OnProgress;
}

export interface DataSource {
  name: string;
  load(context: LoadContext): Promise<Row<string, string>[]>;
}

/** What `--task` may be, besides code. */
export const DATA_FORMS = TABLE_ENDINGS;

/** Undefined when the text names no data. */
export function dataSource(text: string, choice: DataChoice): DataSource | undefined {
  return isTablePath(text) ? { name: parse(text).name, load: () => readRows(text, choice) } : undefined;
}
