import readWorkbook, { readSheet, SheetNotFoundError } from "read-excel-file/universal";
import { SetupError } from "../../base/errors.ts";
import { at } from "../../base/lists.ts";
import { fold, quote, withLineFeeds } from "../../base/text.ts";
import { momentText } from "../cell-text.ts";
import { HEADER_LINES, type IsHeader, likeliestHeader, type Table, type TableFile } from "../table.ts";
import { damaged } from "./damaged.ts";
import { columnLetters, surveyWorkbook } from "./xlsx-survey.ts";

interface Sheet {
  sheet: string;
  data: unknown[][];
}

/** Excel keeps this many digits of a number. The rest is noise from binary fractions. */
const DIGITS = 15;
const DAY_ZERO = "1899-12-30";

const parseNumber = (stored: string) =>
  /^-?\d{16,}$/.test(stored) ? BigInt(stored) : Number(Number(stored).toPrecision(DIGITS));

export async function readXlsx(file: TableFile, bytes: Uint8Array, isHeader: IsHeader): Promise<Table> {
  try {
    const { hasNumberFormats } = surveyWorkbook(file.name, bytes);
    const sheets = await sheetsOf(file, new Blob([bytes]));
    const tables = sheets.map((sheet) => sheetTable(file.name, sheet, isHeader, hasNumberFormats));
    const fitting = tables.filter(({ columns }) => isHeader(columns));
    if (fitting.length <= 1)
      return fitting[0] ?? tables.find(({ columns }) => columns.length > 0) ?? at(tables, 0);
    const names = fitting.map(({ sheet }) => sheet);
    throw sheetUnclear(`${file.name} has several sheets of examples.`, names);
  } catch (cause) {
    throw damaged(file.name, "an xlsx workbook", cause);
  }
}

async function sheetsOf(file: TableFile, workbook: Blob): Promise<Sheet[]> {
  const { sheet } = file;
  if (sheet === undefined) return readWorkbook(workbook, { parseNumber });
  try {
    return [{ sheet, data: await readSheet(workbook, sheet, { parseNumber }) }];
  } catch (error) {
    if (!(error instanceof SheetNotFoundError)) throw error;
    // The library's types leave this field out.
    const { sheets } = error as unknown as { sheets: string[] };
    const meant = sheets.find((name) => name !== sheet && fold(name) === fold(sheet));
    if (meant !== undefined) return sheetsOf({ ...file, sheet: meant }, workbook);
    throw sheetUnclear(`${file.name} has no sheet ${quote(sheet)}.`, sheets);
  }
}

function sheetUnclear(problem: string, sheets: string[]): SetupError {
  return new SetupError({ problem, mend: `Set --sheet to one of: ${sheets.map(quote).join(", ")}.` });
}

function sheetTable(name: string, { sheet, data }: Sheet, isHeader: IsHeader, hasNumberFormats: boolean) {
  const candidates = data.slice(0, HEADER_LINES).map((cells, index) => ({
    row: index + 1,
    names: cells.map((cell) => String(plain(cell) ?? "").trim()),
  }));
  const { names = [], row = 0 } = likeliestHeader(candidates, isHeader) ?? {};
  const records = data.slice(row);
  const place = (record: number, column: number) =>
    `cell ${columnLetters(column)}${row + record + 1} of sheet ${quote(sheet)}`;
  const mayLookOtherwise = (cell: unknown) =>
    cell instanceof Date ||
    (typeof cell === "number" && (hasNumberFormats || Math.abs(cell) >= 10 ** DIGITS));

  return {
    sheet,
    name,
    columns: names,
    cells: (column) => records.map((cells) => plain(cells[column])),
    place,
    caveat(column) {
      const record = records.findIndex((cells) => mayLookOtherwise(cells[column]));
      if (record < 0) return undefined;
      const value = plain(records[record]?.[column]);
      return `Numbers and dates in ${name} are read by value, not as they are displayed: ${place(record, column)} is ${value}. To keep another spelling, store it as text.`;
    },
  } satisfies Table & { sheet: string };
}

function plain(cell: unknown): unknown {
  if (typeof cell === "string") return withLineFeeds(cell);
  if (!(cell instanceof Date)) return cell;
  // A stored fraction of a day is off by a millisecond or so.
  const text = momentText(BigInt(Math.round(cell.getTime() / 1000)), 0);
  return text.startsWith(DAY_ZERO) ? text.slice(DAY_ZERO.length + 1) || "00:00:00" : text;
}
