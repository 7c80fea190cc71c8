import { SetupError } from "../base/errors.ts";

/** Set well above real use. `docs/data.md` states them. */
export const LIMITS = {
  /** Of a text file or a workbook, and of what any file unpacks to. */
  bytes: { most: 500e6, words: "500 MB" },
  /** Of a Parquet file, whose unused columns are never read, and of all files of a Hub data set. */
  storedBytes: { most: 5e9, words: "5 GB" },
  rows: { most: 5e6, words: "5 million rows" },
  columns: { most: 20e3, words: "20,000 columns" },
  /** The reader's time grows with the square of a sheet's rows: a million take many minutes. */
  sheetRows: { most: 200e3, words: "200,000 rows in a sheet" },
  sheetCells: { most: 50e6, words: "50 million cells from A1 to its last filled row and column" },
  cellChars: { most: 10e6, words: "10 million characters in a cell" },
  allChars: { most: 500e6, words: "500 million characters of inputs and answers" },
  nesting: { most: 100, words: "100 levels of nesting" },
};

type Limit = keyof typeof LIMITS;

export function pastLimit(subject: string, limit: Limit, mend = "Save a smaller part of the data.") {
  return new SetupError({ problem: `${subject} is past the limit of ${LIMITS[limit].words}.`, mend });
}

export function requireWithin(subject: string, limit: Limit, amount: number, mend?: string): void {
  if (amount > LIMITS[limit].most) throw pastLimit(subject, limit, mend);
}
