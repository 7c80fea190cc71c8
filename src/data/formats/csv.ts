import { CsvError, type Options, parse } from "csv-parse/sync";
import Papa from "papaparse";
import { SetupError } from "../../base/errors.ts";
import { sum } from "../../base/lists.ts";
import { LIMITS, requireWithin } from "../limits.ts";
import { HEADER_LINES, type IsHeader, likeliestHeader, type Table } from "../table.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** A longer line is no header. */
const HEADER_CHARS = 200_000;
const MEND_QUOTES = "Close each quote, and double any quote inside a quoted cell.";

const LENIENT: Options = {
  relax_column_count: true,
  relax_quotes: true,
  record_delimiter: "\n",
  ltrim: true,
};

/** An error about the record that follows these. */
type Refusal = (earlier: string[][], problem: string, mend: string) => SetupError;

/** `lineEnds` holds what each line feed of the text was in the file, if cells are to get those back. */
export function readCsv(name: string, text: string, isHeader: IsHeader, lineEnds?: string[]): Table {
  const { names = [], delimiter = ",", line = 0 } = likeliestHeader(headerCandidates(text), isHeader) ?? {};
  const columns = names.slice(0, names.findLastIndex(Boolean) + 1);
  const body = text.slice(sum(text.split("\n", line).map(({ length }) => length + 1)));
  const lineAfter = (earlier: string[][]) => `line ${line + 1 + linesIn(earlier)}`;
  const refusal: Refusal = (earlier, problem, mend) =>
    new SetupError({ problem: `${name}, ${lineAfter(earlier)}, ${problem}.`, mend });

  const records = wellFormedRecords(name, body, delimiter) ?? handTypedRecords(body, delimiter, refusal);
  requireWithin(name, "rows", records.length);
  records.forEach((cells, record) => {
    const filled = cells.length > columns.length ? cells.findLastIndex((cell) => cell.trim() !== "") + 1 : 0;
    if (filled <= columns.length) return;
    throw refusal(
      records.slice(0, record),
      `has ${filled} cells under a header of ${columns.length}`,
      `Put quotes around any text that holds ${JSON.stringify(delimiter)}.`,
    );
  });
  const written = lineEnds ? withLineEnds(records, lineEnds.slice(line)) : records;
  return {
    name,
    columns,
    cells: (column) => written.map((cells) => cells[column]),
    place: (record) => lineAfter(records.slice(0, record)),
  };
}

function withLineEnds(records: string[][], lineEnds: string[]): string[][] {
  let passed = 0;
  return records.map((cells) => {
    const restored = cells.map((cell) => cell.replaceAll("\n", () => lineEnds[passed++] ?? "\n"));
    passed++;
    return restored;
  });
}

/** This parser is several times quicker, but takes quotes only where a program would write them. */
function wellFormedRecords(name: string, body: string, delimiter: string): string[][] | undefined {
  // Its `fastMode` would split the whole text before it looks at the limit.
  const options = { delimiter, newline: "\n", preview: LIMITS.rows.most + 2, fastMode: false } as const;
  const { data, errors } = Papa.parse<string[]>(body, options);
  if (data.at(-1)?.join() === "") data.pop();
  requireWithin(name, "rows", data.length);
  const hasLateQuote = (cells: string[]) => cells.some((cell) => /^\s+"/.test(cell));
  return errors.length > 0 || data.some(hasLateQuote) ? undefined : data;
}

function handTypedRecords(body: string, delimiter: string, refusal: Refusal): string[][] {
  const upTo = (to: number) => (to === 0 ? [] : parse(body, { ...LENIENT, delimiter, to }));
  let records: string[][];
  try {
    records = upTo(LIMITS.rows.most + 1);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw refusal(upTo(Number(error.records)), "is not valid CSV: a quote is never closed", MEND_QUOTES);
  }
  const hasSwallowedLines = swallowedLinesFinder(body);
  const runOn = records.findIndex((cells) => cells.some(hasSwallowedLines));
  if (runOn < 0) return records;
  throw refusal(records.slice(0, runOn), "opens a quote that runs on into later lines", MEND_QUOTES);
}

function headerCandidates(text: string) {
  return text.split("\n", HEADER_LINES).flatMap((content, index) =>
    SEPARATORS.map((delimiter) => {
      const options = { ...LENIENT, delimiter, skip_records_with_error: true };
      const [cells = []] = content.length > HEADER_CHARS ? [] : parse(content, options);
      return { line: index + 1, delimiter, names: cells.map((cell) => cell.trim()) };
    }),
  );
}

/** Counted only for a message, since noting every record's line is slow. */
function linesIn(records: string[][]): number {
  return sum(records.map((cells) => cells.join().split("\n").length));
}

/**
 * The lenient parser lets a stray opening quote take in the lines up to the next quote, and leaves the cell
 * with its opening quote. A cell that truly starts with a quote has it doubled in the file.
 */
function swallowedLinesFinder(text: string): (cell: string) => boolean {
  let searchedTo = 0;
  return (cell) => {
    if (cell[0] !== '"' || !cell.includes("\n")) return false;
    searchedTo = text.indexOf(`"${cell.replaceAll('"', '""')}"`, searchedTo) + 1;
    return searchedTo === 0;
  };
}
