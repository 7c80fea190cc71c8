import { SetupError } from "../base/errors.ts";
import { asText, fold, quote } from "../base/text.ts";
import type { DataChoice } from "./options.ts";
import type { Row, SplitName } from "./row.ts";
import { readTable, type Table } from "./table.ts";

/** Usual column names, in tiers: a later tier counts only when no earlier name is there. */
const INPUT_NAMES = [
  ["input", "text", "question", "prompt", "query", "problem"],
  ["message", "sentence", "ticket", "review", "request", "instruction", "content", "body"],
];
const ANSWER_NAMES = [
  ["answer", "label", "gold", "target", "expected", "expected output", "expected answer", "ground truth"],
  ["output", "category", "class", "intent", "sentiment", "queue", "solution", "response"],
];

const SPLIT_SPELLINGS = new Map<string, SplitName>([
  ["train", "train"],
  ["training", "train"],
  ["validation", "validation"],
  ["valid", "validation"],
  ["val", "validation"],
  ["dev", "validation"],
  ["test", "test"],
  ["testing", "test"],
]);

/** Reads a file of examples: a column of inputs, a column of answers, and perhaps `id` and `split`. */
export async function readRows(path: string, choice: DataChoice): Promise<Row<string, string>[]> {
  const inputNames = choice.inputColumn === undefined ? INPUT_NAMES : [[choice.inputColumn]];
  const answerNames = choice.answerColumn === undefined ? ANSWER_NAMES : [[choice.answerColumn]];
  const table = await readTable(path, (names) =>
    [inputNames, answerNames].every((wanted) => matches(names, wanted).length > 0),
  );
  if (table.records.length === 0) {
    throw new SetupError({
      problem: `${path} has no rows.`,
      mend: "Give it a header, then one example to a row.",
    });
  }
  const input = requireColumn(table, "input", inputNames, choice.inputColumn);
  const answer = requireColumn(table, "answer", answerNames, choice.answerColumn);
  if (input === answer) {
    throw new SetupError({
      problem: `The input and the answer are both the column ${quote(table.columns[input] ?? "")} of ${path}.`,
      mend: "Set --input-column and --answer-column to different columns.",
    });
  }
  const [id] = matches(table.columns, [["id"]]);
  const [split] = matches(table.columns, [["split"]]);

  return table.records.map(({ line, cells }, position) => {
    const cell = (column: number) => {
      const text = asText(cells[column] ?? "").trim();
      if (text !== "") return text;
      throw new SetupError({
        problem: `${path}, line ${line}, has nothing under ${quote(table.columns[column] ?? "")}.`,
        mend: "Fill it in, or remove the row.",
      });
    };
    return {
      id: id === undefined ? String(position + 1) : cell(id),
      input: cell(input),
      gold: cell(answer),
      ...(split !== undefined && { split: splitNamed(cell(split), `${path}, line ${line},`) }),
    };
  });
}

function matches(columns: readonly string[], tiers: readonly (readonly string[])[]): number[] {
  const plain = (name: string) => fold(name).replace(/[\s_-]+/g, " ");
  const found = tiers.map((tier) =>
    columns.flatMap((column, index) => (tier.some((name) => plain(name) === plain(column)) ? [index] : [])),
  );
  return found.find((indexes) => indexes.length > 0) ?? [];
}

function requireColumn(table: Table, purpose: string, tiers: string[][], asked: string | undefined): number {
  const found = matches(table.columns, tiers);
  const spelledAsAsked = found.filter((index) => table.columns[index] === asked);
  const [column, ...rivals] = spelledAsAsked.length > 0 ? spelledAsAsked : found;
  if (column !== undefined && rivals.length === 0) return column;
  const names = (indexes: number[]) => indexes.map((index) => quote(table.columns[index] ?? "")).join(", ");
  const missing = asked === undefined ? `with a usual name for the ${purpose}` : quote(asked);
  throw new SetupError({
    problem:
      column === undefined
        ? `${table.path} has no column ${missing}.`
        : `${table.path} has several columns that could be the ${purpose}.`,
    mend: `Set --${purpose}-column to one of: ${names(column === undefined ? [...table.columns.keys()] : found)}.`,
  });
}

function splitNamed(text: string, place: string): SplitName {
  const split = SPLIT_SPELLINGS.get(fold(text));
  if (split) return split;
  throw new SetupError({
    problem: `${place} has the split ${quote(text)}.`,
    mend: "Write train, validation or test.",
  });
}
