import { type Options, parse } from "csv-parse/sync";
import { messageOf, SetupError } from "../base/errors.ts";
import { maxBy } from "../base/lists.ts";
import type { IsHeader, Table } from "./table.ts";

const SEPARATORS = [",", ";", "\t", "|"];
/** How far down a header may stand. */
const HEADER_LINES = 30;

const LENIENT: Options = { relax_column_count: true, relax_quotes: true, record_delimiter: "\n" };

export function readCsv(path: string, rawText: string, isHeader: IsHeader): Table {
  const text = rawText.replace(/\r\n?/g, "\n");
  const header = findHeader(text, isHeader);
  const columns = header.names.slice(0, header.names.findLastIndex(Boolean) + 1);
  const records: Table["records"] = [];
  let line = header.line + 1;

  const keep = (cells: string[], { lines }: { lines: number }) => {
    const filled = cells.findLastIndex((cell) => cell.trim() !== "") + 1;
    if (filled > columns.length) {
      throw new SetupError({
        problem: `${path}, line ${line}, has ${filled} cells under a header of ${columns.length}.`,
        mend: `Put quotes around any text that holds ${JSON.stringify(header.delimiter)}.`,
      });
    }
    // Joining exports repeats the header.
    const isRepeatedHeader = columns.every((name, index) => cells[index]?.trim() === name);
    if (filled > 0 && !isRepeatedHeader) records.push({ line, cells });
    line = lines + 1;
    return null;
  };

  try {
    parse(text, { ...LENIENT, delimiter: header.delimiter, from_line: line, ltrim: true, on_record: keep });
  } catch (cause) {
    if (cause instanceof SetupError) throw cause;
    throw new SetupError({
      problem: `${path}, line ${line}, is not valid CSV (${messageOf(cause)}).`,
      mend: "Close each quote, and double any quote inside a quoted cell.",
      cause,
    });
  }
  return { path, columns, records };
}

/** The first line that holds the wanted columns; failing that, the likeliest, for the message. */
function findHeader(text: string, isHeader: IsHeader) {
  const candidates = text.split("\n", HEADER_LINES).flatMap((content, index) =>
    SEPARATORS.map((delimiter) => {
      const [cells = []] = parse(content, {
        ...LENIENT,
        delimiter,
        ltrim: true,
        skip_records_with_error: true,
      });
      return { line: index + 1, delimiter, names: cells.map((cell) => cell.trim()) };
    }),
  );
  const width = ({ names }: { names: string[] }) => Math.min(2, names.filter(Boolean).length);
  return candidates.find(({ names }) => isHeader(names)) ?? maxBy(candidates, width);
}
