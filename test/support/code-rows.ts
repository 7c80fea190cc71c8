import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { deflateSync } from "node:zlib";
import { onTestFinished, vi } from "vitest";
import { fenced } from "../../src/base/text.ts";
import { tempDir, tempFile } from "./files.ts";

export const block = (program) => fenced(program, "python");
export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
export const rowsFile = (...rows) => tempFile("rows.jsonl", jsonLines(rows));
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

/** A Hub on loopback that holds one data set at one commit. Gives the paths that it was asked for. */
export async function startHub({ repo, revision }, files) {
  const asked = [];
  const tree = Object.entries(files).map(([path, content]) => ({
    type: "file",
    path,
    size: Buffer.byteLength(content),
    oid: createHash("sha1").update(path).update(content).digest("hex"),
  }));
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://hub");
    asked.push(pathname);
    const body =
      pathname === `/api/datasets/${repo}/tree/${revision}`
        ? JSON.stringify(tree)
        : files[pathname.replace(`/datasets/${repo}/resolve/${revision}/`, "")];
    response.writeHead(body === undefined ? 404 : 200).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  for (const name of ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HF_HUB_OFFLINE"])
    vi.stubEnv(name, undefined);
  vi.stubEnv("HF_HOME", tempDir());
  vi.stubEnv("HF_ENDPOINT", `http://127.0.0.1:${server.address().port}`);
  return asked;
}
