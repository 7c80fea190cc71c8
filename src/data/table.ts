import { stat } from "node:fs/promises";
import { extname } from "node:path";
import { SetupError } from "../base/errors.ts";
import { readText, unreadable } from "../base/files.ts";

export interface Table {
  path: string;
  columns: string[];
  records: TableRecord[];
}

export interface TableRecord {
  /** Where the record stands in its file, for messages. */
  line: number;
  /** One for each column. */
  cells: unknown[];
}

/** Tells the header from a title above it, and the right separator from a wrong one. */
export type IsHeader = (names: readonly string[]) => boolean;

type Reader = (path: string, text: string, isHeader: IsHeader) => Table;

const READERS: Record<string, () => Promise<Reader>> = {
  ".csv": async () => (await import("./csv.ts")).readCsv,
  ".jsonl": async () => (await import("./jsonl.ts")).readJsonl,
};

export const TABLE_ENDINGS = Object.keys(READERS);
const MOST_MEGABYTES = 500;

export function isTablePath(path: string): boolean {
  return TABLE_ENDINGS.includes(extname(path).toLowerCase());
}

export async function readTable(path: string, isHeader: IsHeader): Promise<Table> {
  const { size } = await stat(path).catch((cause) => Promise.reject(unreadable(path, cause)));
  const reader = READERS[extname(path).toLowerCase()];
  if (!reader || size > MOST_MEGABYTES * 1e6) {
    throw new SetupError({
      problem: `${path} is not a ${TABLE_ENDINGS.join(" or ")} file of at most ${MOST_MEGABYTES} MB.`,
      mend: "Save a sample of its rows as one.",
    });
  }
  return (await reader())(path, await readText(path), isHeader);
}
