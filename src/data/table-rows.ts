import { SetupError } from "../base/errors.ts";
import { at } from "../base/lists.ts";
import type { Notify } from "../base/progress.ts";
import { quote } from "../base/text.ts";
import { CellFault, cellText } from "./cell-text.ts";
import { withClassNames } from "./class-names.ts";
import { chooseColumns, columnNamed, headerTest } from "./columns.ts";
import { readTable } from "./formats/index.ts";
import { requireWithin } from "./limits.ts";
import type { DataChoice } from "./options.ts";
import { type Row, type SplitName, splitSpelled } from "./row.ts";
import type { Table } from "./table.ts";

/** A column's cells as text. */
interface Column {
  name: string;
  length: number;
  text(record: number): string;
  fault(record: number, problem: string, mend: string): SetupError;
}

/** Reads a file of examples: columns of inputs, a column of answers, and perhaps `id` and `split`. */
export async function readRows(
  path: string,
  choice: DataChoice,
  notify: Notify,
): Promise<Row<string, string>[]> {
  const table = await readTable({ path, name: path, sheet: choice.sheet }, headerTest(choice));
  if (table.columns.length === 0) throw noRows(path);
  const { inputs, answer, each } = await examplesIn(table, choice, notify);
  const optional = (name: string) => {
    const index = columnNamed(table, name);
    return index === undefined ? undefined : openColumn(table, index);
  };
  const [ids, splits] = await Promise.all([optional("id"), optional("split")]);

  const rows: Row<string, string>[] = [];
  each((record, input, gold) => {
    if (input === "") throw emptyCell(at(inputs, 0), record);
    if (gold === "") throw emptyCell(answer, record);
    const id = ids ? filled(ids, record) : String(rows.length + 1);
    rows.push(splits ? { id, input, gold, split: splitOf(splits, record) } : { id, input, gold });
  });
  if (rows.length === 0) throw noRows(path);
  return rows;
}

/** `each` visits every record that has an input or an answer. */
export async function examplesIn(table: Table, choice: DataChoice, notify: Notify) {
  const chosen = chooseColumns(table, choice, notify);
  const inputs = await Promise.all(chosen.inputs.map((index) => openColumn(table, index)));
  const answer = await openColumn(table, chosen.answer);
  requireWithin(table.name, "rows", answer.length);
  const caveat = [chosen.answer, ...chosen.inputs].map((index) => table.caveat?.(index)).find(Boolean);
  if (caveat) notify(caveat);
  const inputOf = inputs.length === 1 ? at(inputs, 0).text : (record: number) => underNames(inputs, record);

  function each(visit: (record: number, input: string, gold: string) => void): void {
    let chars = 0;
    for (let record = 0; record < answer.length; record++) {
      const input = inputOf(record);
      const gold = answer.text(record);
      chars += input.length + gold.length;
      requireWithin(table.name, "allChars", chars);
      // Joining exports repeats the header.
      const isHeader = gold === answer.name && inputs.every(({ name, text }) => text(record) === name);
      if ((input !== "" || gold !== "") && !isHeader) visit(record, input, gold);
    }
  }
  return { inputs, answer, each };
}

function underNames(inputs: Column[], record: number): string {
  const parts = inputs.flatMap(({ name, text }) => {
    const value = text(record);
    return value === "" ? [] : `${name}:${value.includes("\n") ? "\n" : " "}${value}`;
  });
  return parts.join("\n\n");
}

export async function openColumn(
  table: Table,
  index: number,
  trim?: (text: string) => string,
): Promise<Column> {
  const name = at(table.columns, index);
  const stored = await table.cells(index);
  const classNames = table.classNames?.(name);
  const cells = classNames ? withClassNames(stored, classNames) : stored;
  const fault: Column["fault"] = (record, problem, mend) =>
    new SetupError({ problem: `${table.name}, ${table.place(record, index)}, ${problem}.`, mend });
  const text = (record: number) => {
    try {
      return cellText(cells[record], trim);
    } catch (error) {
      if (!(error instanceof CellFault)) throw error;
      throw fault(record, `${error.message} under ${quote(name)}`, "Remove the row, or use another column.");
    }
  };
  return { name, length: cells.length, text, fault };
}

function filled(column: Column, record: number): string {
  const text = column.text(record);
  if (text === "") throw emptyCell(column, record);
  return text;
}

function splitOf(column: Column, record: number): SplitName {
  const text = filled(column, record);
  const split = splitSpelled(text);
  if (split) return split;
  throw column.fault(record, `has the split ${quote(text)}`, "Write train, validation or test.");
}

function emptyCell(column: Column, record: number): SetupError {
  return column.fault(record, `has nothing under ${quote(column.name)}`, "Fill it in, or remove the row.");
}

function noRows(path: string): SetupError {
  return new SetupError({
    problem: `${path} has no rows.`,
    mend: "Give it a header, then one example to a row.",
  });
}
