import { csvLine } from "../../base/csv-line.ts";
import { SetupError } from "../../base/errors.ts";
import type { TableRow } from "./load.ts";

const COLUMNS = ["run_id", "task", "model", "sample_id", "metric", "prompt", "output", "eval_score"] as const;

/** As bytes, row by row, since a table can be longer than any string. */
const lines = (texts: readonly string[]) => Buffer.concat(texts.map((text) => Buffer.from(text)));

const asText = (value: unknown) =>
  typeof value === "string" || value === null ? value : JSON.stringify(value);

export const TABLE_FORMATS = {
  csv: (rows) =>
    lines([
      csvLine(COLUMNS),
      ...rows.map((row) =>
        csvLine(COLUMNS.map((name) => (typeof row[name] === "object" ? asText(row[name]) : row[name]))),
      ),
    ]),

  jsonl: (rows) => lines(rows.map((row) => `${JSON.stringify(row)}\n`)),

  /** The types never depend on the rows, so that any two files can be read as one. */
  async parquet(rows) {
    const { parquetWriteBuffer } = await import("hyparquet-writer");
    const columnData = COLUMNS.map((name) =>
      name === "eval_score"
        ? { name, type: "DOUBLE" as const, data: rows.map(numericScore) }
        : { name, type: "STRING" as const, data: rows.map((row) => asText(row[name])) },
    );
    return Buffer.from(parquetWriteBuffer({ columnData }));
  },
} satisfies Record<string, (rows: readonly TableRow[]) => Buffer | Promise<Buffer>>;

function numericScore({ eval_score, task, sample_id }: TableRow): number | null {
  if (typeof eval_score !== "string") return eval_score === null ? null : Number(eval_score);
  throw new SetupError({
    problem: `The score of ${task}'s sample ${sample_id} is text, and in Parquet that column holds numbers.`,
    mend: "Have the parser give a number, or choose another --format.",
  });
}
