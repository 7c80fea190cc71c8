import { strFromU8, unzipSync } from "fflate";
import { requireWithin } from "../limits.ts";

const FILLED_CELL = /<c r="([A-Z]{1,3})(\d{1,10})"[^<>]*(?<!\/)>(?!<\/c>)/g;
/** A cell style whose format is none of General (0), a whole number (1) and text (49). */
const NUMBER_FORMAT = /<xf [^<>]*numFmtId="(?!(?:0|1|49)")/;

/** Checks the limits that the reader has none for, and notes what it does not tell. */
export function surveyWorkbook(name: string, bytes: Uint8Array): { hasNumberFormats: boolean } {
  let unpacked = 0;
  const parts = unzipSync(bytes, {
    filter(part) {
      unpacked += part.originalSize;
      requireWithin(`What ${name} unpacks to`, "bytes", unpacked);
      return /^xl\/(worksheets\/[^/]+|styles)\.xml$/.test(part.name);
    },
  });
  const { "xl/styles.xml": styles = new Uint8Array(), ...sheets } = parts;
  let cells = 0;
  for (const sheet of Object.values(sheets)) cells += span(name, strFromU8(sheet));
  requireWithin(name, "sheetCells", cells, "Delete the stray cells far from the table.");
  const [, cellStyles = ""] = strFromU8(styles).split("cellXfs");
  return { hasNumberFormats: NUMBER_FORMAT.test(cellStyles) };
}

/** The reader fills this whole rectangle, so one cell in a far corner would use up all memory. */
function span(name: string, xml: string): number {
  let columns = 0;
  let rows = 0;
  for (const [, letters = "", row] of xml.matchAll(FILLED_CELL)) {
    columns = Math.max(columns, columnNumber(letters));
    rows = Math.max(rows, Number(row));
    requireWithin(
      name,
      "sheetRows",
      rows,
      "Save the sheet as CSV, or delete the stray cells far below its table.",
    );
  }
  return columns * rows;
}

function columnNumber(letters: string): number {
  return [...letters].reduce((number, letter) => 26 * number + letter.charCodeAt(0) - 64, 0);
}

export function columnLetters(index: number): string {
  const last = String.fromCharCode(65 + (index % 26));
  return index < 26 ? last : columnLetters(Math.floor(index / 26) - 1) + last;
}
