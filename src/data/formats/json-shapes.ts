import { isLosslessNumber } from "lossless-json";
import { SetupError } from "../../base/errors.ts";
import { isRecord } from "../../base/json.ts";
import { quote } from "../../base/text.ts";
import { requireWithin } from "../limits.ts";
import type { IsHeader, Table } from "../table.ts";

type Fields = Record<string, unknown>;

export function isFields(value: unknown): value is Fields {
  return isRecord(value) && !isLosslessNumber(value);
}

const place = (record: number) => `record ${record + 1}`;

/** Knows a list of records, bare or in a wrapper, and each `orient` of pandas that names its columns. */
export function tableInJson(name: string, value: unknown, isHeader: IsHeader): Table {
  if (Array.isArray(value)) return recordsTable(name, value);
  if (!isFields(value)) throw new SetupError({ problem: `${name} holds no table.`, mend: RECORDS_MEND });
  const { columns, data } = value;
  if (Array.isArray(columns) && Array.isArray(data) && data.every(Array.isArray)) {
    return { name, columns: columns.map(String), cells: (column) => data.map((row) => row[column]), place };
  }

  const entries = Object.entries(value);
  const lists = entries.flatMap(([key, list]) =>
    Array.isArray(list) && isFields(list[0]) ? { key, list } : [],
  );
  const fitting = lists.filter(({ list }) => isHeader(Object.keys(list[0])));
  if (fitting.length > 1) {
    throw new SetupError({
      problem: `${name} holds several lists of examples: ${fitting.map(({ key }) => quote(key)).join(", ")}.`,
      mend: 'Join them into one list; a "split" key in each record keeps train and test apart.',
    });
  }
  const isByColumn = isHeader(Object.keys(value));
  const wrapped = fitting[0] ?? (isByColumn ? undefined : lists[0]);
  if (wrapped) return recordsTable(name, wrapped.list);

  const members = Object.values(value);
  if (!members.every((member) => isFields(member) || Array.isArray(member)))
    return recordsTable(name, [value]);
  const [first = {}] = members;
  const isByIndex =
    !isByColumn && (isHeader(Object.keys(first)) || entries.every(([key]) => /^\d+$/.test(key)));
  return isByIndex
    ? recordsTable(name, members)
    : columnsTable(name, Object.keys(value), members as Fields[]);
}

const RECORDS_MEND = 'Write each example as an object, as in {"input": "2+2?", "answer": 4}.';

export function recordsTable(name: string, records: readonly unknown[]): Table {
  requireWithin(name, "rows", records.length);
  const keys = new Set<string>();
  const objects = records.map((record, index) => {
    if (!isFields(record)) {
      throw new SetupError({
        problem: `${name}, ${place(index)}, is not a JSON object.`,
        mend: RECORDS_MEND,
      });
    }
    for (const key in record) keys.add(key);
    requireWithin(name, "columns", keys.size);
    return record;
  });
  const columns = [...keys];
  return { name, columns, cells: (column) => cellsAt(objects, columns[column] ?? ""), place };
}

/** Each column maps the same index to its cells, or is a list. */
function columnsTable(name: string, columns: string[], members: Fields[]): Table {
  const indexes = new Set<string>();
  for (const member of members) for (const index in member) indexes.add(index);
  const order = [...indexes];
  return {
    name,
    columns,
    cells: (column) => order.map((index) => members[column]?.[index]),
    place: (record) => `index ${order[record]}`,
  };
}

function cellsAt(records: readonly Fields[], key: string): unknown[] {
  return records.map((record) => (Object.hasOwn(record, key) ? record[key] : undefined));
}
