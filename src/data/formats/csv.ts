import { CsvError, type Options, parse } from "csv-parse/sync";
import { SetupError } from "../../base/errors.ts";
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
  skip_empty_lines: true,
  ltrim: true,
};

export function readCsv(name: string, text: string, isHeader: IsHeader): Table {
  const { names = [], delimiter = ",", line = 1 } = likeliestHeader(headerCandidates(text), isHeader) ?? {};
  const columns = names.slice(0, names.findLastIndex(Boolean) + 1);
  const options = { ...LENIENT, delimiter, from_line: line + 1, to: LIMITS.rows.most + 1 };
  const lineOf = (record: number) => startingLine(text, options, line, record);
  let records: string[][];
  try {
    records = parse(text, options);
  } catch (cause) {
    if (!(cause instanceof CsvError)) throw cause;
    const problem = `${name}, line ${lineOf(Number(cause.records))}, is not valid CSV (${cause.message}).`;
    throw new SetupError({ problem, mend: MEND_QUOTES, cause });
  }
  requireWithin(name, "rows", records.length);

  const hasSwallowedLines = swallowedLinesFinder(text);
  records.forEach((cells, record) => {
    const filled = cells.length > columns.length ? cells.findLastIndex((cell) => cell.trim() !== "") + 1 : 0;
    if (filled > columns.length) {
      throw new SetupError({
        problem: `${name}, line ${lineOf(record)}, has ${filled} cells under a header of ${columns.length}.`,
        mend: `Put quotes around any text that holds ${JSON.stringify(delimiter)}.`,
      });
    }
    if (cells.some(hasSwallowedLines)) {
      const problem = `${name}, line ${lineOf(record)}, opens a quote that runs on into later lines.`;
      throw new SetupError({ problem, mend: MEND_QUOTES });
    }
  });
  return {
    name,
    columns,
    cells: (column) => records.map((cells) => cells[column]),
    place: (record) => `line ${lineOf(record)}`,
  };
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

/** Found by parsing again, since only a message needs it and noting every record's line is slow. */
function startingLine(text: string, options: Options, headerLine: number, record: number): number {
  let before = headerLine;
  const on_record: Options["on_record"] = (_, { lines }) => {
    before = lines;
    return null;
  };
  if (record > 0) parse(text, { ...options, from: record, to: record, on_record });
  let line = 1;
  for (const match of text.matchAll(/^.*$/gm)) {
    if (line > before && match[0].trim() !== "") break;
    if (text[match.index + match[0].length] === "\n") line++;
  }
  return line;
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
