import { deflateSync } from "node:zlib";
import { fenced } from "../../src/base/text.ts";
import { isolateHub, startDataHub } from "./data-hub.ts";
import { tempFile } from "./files.ts";

export const block = (program) => fenced(program, "python");
export const asLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
export const rowsFile = (...rows) => tempFile("rows.jsonl", asLines(rows));
export const packed = (...parts) =>
  deflateSync(Buffer.concat(parts.map((part) => Buffer.from(part)))).toString("base64");

/** As LiveCodeBench packs its private tests. */
export function pickled(json) {
  const length = Buffer.alloc(4);
  length.writeUInt32LE(Buffer.byteLength(json));
  return packed([0x80, 4, 0x58], length, json, [0x94, 0x2e]);
}

/** An invented row. Each test is [input, output]. */
export const lcbRow = (id, tests, { call, ...fields } = {}) => ({
  question_id: id,
  question_content: `Problem ${id}.`,
  starter_code: "",
  difficulty: "easy",
  platform: "atcoder",
  private_test_cases: pickled(JSON.stringify(tests.map(([input, output]) => ({ input, output })))),
  metadata: JSON.stringify({ func_name: call }),
  ...fields,
});

export const appsRow = (id, suite, fields = {}) => ({
  id,
  question: `Problem ${id}.`,
  starter_code: "",
  difficulty: "interview",
  input_output: typeof suite === "string" ? suite : JSON.stringify(suite),
  ...fields,
});

/** Serves a data set at its pinned commit. Gives the requests that the Hub gets. */
export async function serveFiles({ repo, revision }, files) {
  isolateHub();
  return (await startDataHub(repo, { [revision]: files })).requests;
}
