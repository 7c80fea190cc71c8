// Usage: node write-table.js PATH ROWS

import { writeFileSync } from "node:fs";
import { extname } from "node:path";
import { strToU8, zipSync } from "fflate";
import { parquetWriteBuffer } from "hyparquet-writer";

const QUEUES = ["billing", "login", "shipping", "returns"];

/** Made-up rows, each with an input of its own of about 70 characters. */
const tickets = (count) =>
  Array.from({ length: count }, (_, index) => {
    const label = QUEUES[index % QUEUES.length];
    return { text: `Hello, order ${index} has a problem with ${label}. Could you look into it?`, label };
  });

const FORMATS = {
  csv: (rows) => `text,label\n${rows.map(({ text, label }) => `"${text}",${label}\n`).join("")}`,
  jsonl: (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join(""),
  json: (rows) => JSON.stringify(rows),
  parquet(rows) {
    const columnData = ["text", "label"].map((name) => ({ name, data: rows.map((row) => row[name]) }));
    return new Uint8Array(parquetWriteBuffer({ columnData }));
  },
  xlsx(rows) {
    const cell = (place, text) => `<c r="${place}" t="inlineStr"><is><t>${text}</t></is></c>`;
    const lines = [{ text: "text", label: "label" }, ...rows].map(
      ({ text, label }, index) =>
        `<row r="${index + 1}">${cell(`A${index + 1}`, text)}${cell(`B${index + 1}`, label)}</row>`,
    );
    const relations = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    return zipSync({
      "xl/workbook.xml": strToU8(
        `<workbook xmlns:r="${relations}"><sheets><sheet name="Rows" sheetId="1" r:id="rId1"/></sheets></workbook>`,
      ),
      "xl/_rels/workbook.xml.rels": strToU8(
        `<Relationships><Relationship Id="rId1" Type="${relations}/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
      ),
      "xl/worksheets/sheet1.xml": strToU8(`<worksheet><sheetData>${lines.join("")}</sheetData></worksheet>`),
    });
  },
};

const [path, count] = process.argv.slice(2);
writeFileSync(path, FORMATS[extname(path).slice(1)](tickets(Number(count))));
