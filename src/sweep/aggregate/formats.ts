import { csvLine, FORMULA } from "../../base/csv-line.ts";
import type { Summary } from "./aggregate.ts";
import { COLUMNS, type Column, LEGEND, statusOf } from "./columns.ts";
import type { Group } from "./group.ts";

/** A group with no figures has only the columns that name it. */
const NAMING_COLUMNS = 5;
const LATEX_WORDS: Record<string, string> = {
  "\\": "textbackslash",
  "~": "textasciitilde",
  "^": "textasciicircum",
  "<": "textless",
  ">": "textgreater",
  "|": "textbar",
};

const oneLine = (text: string) => text.replace(/[\p{Cc}\u2028\u2029]/gu, " ");
const lines = (texts: readonly string[]) => `${texts.join("\n")}\n`;
const nameOf = ({ name }: Column) => name;

/** A spreadsheet would run a formula, and would read on from a quotation mark into the next cells. */
const asTsv = (text: string) => (FORMULA.test(text) || text.startsWith('"') ? "'" : "") + oneLine(text);
/** An underscore within a word is no emphasis. */
const asMarkdown = (text: string) =>
  oneLine(text).replace(/[\\`*[\]<>|&~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, "\\$&");
/** Unbraced, `[` and `*` could be read as part of the `\\` before them, and `--` as a dash. */
const asLatex = (text: string) =>
  oneLine(text).replace(/[\\~^<>|&%$#_{}[*]|-(?=-)/g, (sign) =>
    LATEX_WORDS[sign] ? `\\${LATEX_WORDS[sign]}{}` : "[*-".includes(sign) ? `{${sign}}` : `\\${sign}`,
  );

function shown(column: Column, group: Group, asText: (text: string) => string): string {
  const value = column.of(group) ?? null;
  if (value === null) return "-";
  if (typeof value === "string") return asText(value);
  const figures = [value].flat().map((figure) => column.shown?.(figure, group));
  return column.isInterval ? `[${figures.join(", ")}]` : figures.join();
}

function forReading(groups: readonly Group[]): Column[] {
  return COLUMNS.filter((column) => !column.isDetail || new Set(groups.map(column.of)).size > 1);
}

function tsvLines(group: Group): string[] {
  const cells = COLUMNS.map((column) => shown(column, group, asTsv));
  if (!group.per_seed) return [[...cells.slice(0, NAMING_COLUMNS), asTsv(statusOf(group))].join("\t")];
  const details = group.per_seed.map(({ seed, baseline, deployed, delta_pp, n }) => {
    const change = `${delta_pp < 0 ? "" : "+"}${delta_pp.toFixed(2)}pp`;
    const fallback = group.per_seed_job[seed]?.fallback_reason ?? "None";
    return `\t  seed ${seed}: base=${baseline.toFixed(3)} deployed=${deployed.toFixed(3)} delta=${change} n=${n} fallback=${fallback}`;
  });
  return [cells.join("\t"), ...details];
}

export const SUMMARY_FORMATS = {
  tsv: ({ cells }) => lines([COLUMNS.map(nameOf).join("\t"), ...cells.flatMap(tsvLines)]),

  /** For programs: numbers are not rounded, and each interval also has a column for each end. */
  csv({ cells }) {
    const intervals = COLUMNS.filter(({ isInterval }) => isInterval);
    const row = (group: Group) => [
      ...COLUMNS.map(({ of }) => of(group)).map((value) =>
        Array.isArray(value) ? `[${value.join(", ")}]` : value,
      ),
      ...intervals.flatMap(({ of }) => of(group) ?? [null, null]),
    ];
    const header = [
      ...COLUMNS.map(nameOf),
      ...intervals.flatMap(({ name }) => [`${name}_low`, `${name}_high`]),
    ];
    return [header, ...cells.map(row)].map(csvLine).join("");
  },

  markdown({ cells }) {
    const columns = forReading(cells);
    const rows = [
      columns.map(nameOf),
      columns.map((column) => (column.shown ? "---:" : "---")),
      ...cells.map((group) => columns.map((column) => shown(column, group, asMarkdown))),
    ];
    return lines([...rows.map((row) => `| ${row.join(" | ")} |`), "", ...LEGEND.map((note) => `- ${note}`)]);
  },

  /** It needs no package. */
  latex({ cells }) {
    const columns = forReading(cells);
    const row = (cell: (column: Column) => string) => `${columns.map(cell).join(" & ")} \\\\`;
    const withMinus = (column: Column, text: string) =>
      column.shown ? text.replace(/(?<!e)-(?=\d)/g, "$$-$$") : text;
    return lines([
      ...LEGEND.map((note) => `% ${note}`),
      `\\begin{tabular}{${columns.map((column) => (column.shown ? "r" : "l")).join("")}}`,
      "\\hline",
      row(({ name }) => asLatex(name)),
      "\\hline",
      ...cells.map((group) => row((column) => withMinus(column, shown(column, group, asLatex)))),
      "\\hline",
      "\\end{tabular}",
    ]);
  },

  json: (summary) => `${JSON.stringify(summary)}\n`,
} satisfies Record<string, (summary: Summary) => string>;
