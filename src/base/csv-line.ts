import Papa from "papaparse";

/** What a spreadsheet would run as a formula. Such a text gets an apostrophe in front. */
export const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;

export const csvLine = (cells: readonly unknown[]) =>
  `${Papa.unparse([cells], { escapeFormulae: FORMULA, quotes: (cell) => typeof cell === "string" && /[;\t]/.test(cell) })}\r\n`;
