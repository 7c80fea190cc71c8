import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { moduleLoader } from "../../base/modules.ts";
import type { ParserRequest } from "./parser.ts";
import { parsePythonJson } from "./python-json.ts";

// The process in which a TypeScript or JavaScript parser runs. python/call_parser.py is its twin.

const { root, target, callable, documents, resultFile } = (await json(process.stdin)) as ParserRequest;

async function rows(): Promise<unknown[]> {
  const loader = await moduleLoader();
  const module = await loader.import<Record<string, unknown>>(
    loader.esmResolve(target, pathToFileURL(join(root, "/")).href),
  );
  const parser = module[callable];
  if (typeof parser !== "function") throw new Error(`It exports no function ${callable}.`);
  if (!documents) return [];
  const given = documents.map((files) =>
    files.map(([stem, path]) => [stem, parsePythonJson(readFileSync(path, "utf8"))]),
  );
  const result = Object(await parser(...given));
  if (!(Symbol.iterator in result || Symbol.asyncIterator in result))
    throw new Error("It returned no list of rows.");
  const all: unknown[] = [];
  for await (const row of result) all.push(row);
  return all;
}

try {
  // JSON would turn an infinite score into null, which means that there is none.
  const refuseInfinity = (key: string, value: unknown) => {
    if (key === "eval_score" && Math.abs(Number(value)) === Infinity)
      throw new Error("An eval_score is infinite.");
    return value;
  };
  writeFileSync(resultFile, JSON.stringify(await rows(), refuseInfinity));
  process.exit(0);
} catch (error) {
  process.stderr.write(`${error instanceof Error ? error.stack : error}\n`, () => process.exit(1));
}
