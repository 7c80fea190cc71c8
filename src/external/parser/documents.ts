import { stat } from "node:fs/promises";
import { extname } from "node:path";
import { parse } from "csv-parse/sync";
import { messageOf, SetupError } from "../../base/errors.ts";
import { readText, unreadable } from "../../base/files.ts";
import { requireWithin } from "../../data/limits.ts";
import type { StoredFile } from "../artifacts/stored-files.ts";
import { parsePythonJson } from "./python-json.ts";

const SEPARATORS = [",", ";", "\t"];
const AS_PYTHON_READS = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  skip_empty_lines: true,
};

/** A file's value as JSON text. JSON stays as it was written, so that each language reads its own numbers. */
export async function documentOf({ native, path }: StoredFile): Promise<string> {
  const fault = (problem: string, mend = "Mend the code that writes it.") =>
    new SetupError({ problem: `${native} ${problem}.`, mend });
  const checked = (json: string, place: string) => {
    try {
      return parsePythonJson(json);
    } catch (error) {
      throw fault(`is not valid JSON${place} (${messageOf(error)})`);
    }
  };
  const suffix = extname(native).toLowerCase();
  if (![".json", ".jsonl", ".csv"].includes(suffix))
    throw fault("is not a .json, .jsonl or .csv file", "Announce one of those.");
  const { size } = await stat(path).catch((cause) => Promise.reject(unreadable(native, cause)));
  requireWithin(native, "bytes", size, "Write several smaller files, and announce their folder.");
  const text = await readText(path);

  if (suffix === ".csv") return JSON.stringify(recordsIn(text, fault));
  if (suffix === ".jsonl") {
    const lines = text.split(/\r\n?|\n/);
    for (const [index, line] of lines.entries()) if (line.trim()) checked(line, ` at line ${index + 1}`);
    return `[${lines.filter((line) => line.trim()).join()}]`;
  }
  if (checked(text, "") === null) throw fault("holds only null");
  return text;
}

/** Cells stay text, and those that a short row lacks are null. */
function recordsIn(text: string, fault: (problem: string) => Error): object[] {
  // Scores that were typed into a spreadsheet come back with its separator. The header alone decides, never model text.
  const [header = ""] = text.trimStart().split("\n", 1);
  const delimiter = SEPARATORS.find((separator) => header.includes(separator)) ?? ",";
  let records: string[][];
  try {
    records = parse(text, { ...AS_PYTHON_READS, delimiter });
  } catch (error) {
    throw fault(`is not valid CSV (${messageOf(error)})`);
  }
  const isFilled = (cell = "") => cell.trim() !== "";
  // An empty row within the file stays, since a parser may join by position.
  const [names = [], ...rows] = records
    .slice(0, records.findLastIndex((cells) => cells.length === 1 || cells.some(isFilled)) + 1)
    .filter((cells, _, [first = []]) => first.length === 1 || cells.length > 1 || isFilled(cells[0]));
  const twin = names.findIndex(
    (name, column) => names.indexOf(name) < column && rows.some((cells) => isFilled(cells[column])),
  );
  if (twin >= 0)
    throw fault(`has two columns named ${JSON.stringify(names[twin])}; its first line must be the header`);
  return rows.map((cells, row) => {
    if (cells.slice(names.length).some((cell) => cell !== ""))
      throw fault(`has ${cells.length} cells in row ${row + 1}, under a header of ${names.length}`);
    return Object.fromEntries(names.map((name, column) => [name, cells[column] ?? null]));
  });
}
