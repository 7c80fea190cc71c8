import { readFile, stat } from "node:fs/promises";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { SetupError } from "../../base/errors.ts";
import { decodeText, unreadable } from "../../base/files.ts";
import { withLineFeeds } from "../../base/text.ts";
import { LIMITS, pastLimit, requireWithin } from "../limits.ts";
import type { IsHeader, Table, TableFile } from "../table.ts";
import { damaged } from "./damaged.ts";

type Reader = (file: TableFile, isHeader: IsHeader) => Promise<Table>;

const csv: Reader = async (file, isHeader) => {
  const text = decodeText(file.name, await bytesOf(file));
  const lineEnds = (file.keepLineEnds && text.match(/\r\n?|\n/g)) || undefined;
  return (await import("./csv.ts")).readCsv(file.name, withLineFeeds(text), isHeader, lineEnds);
};
const json: Reader = async (file, isHeader) =>
  (await import("./json.ts")).readJson(file.name, await textOf(file), isHeader);
const jsonLines: Reader = async (file, isHeader) =>
  (await import("./json.ts")).readJsonLines(file.name, await textOf(file), isHeader);

const READERS: Record<string, Reader> = {
  ".csv": csv,
  ".tsv": csv,
  ".json": json,
  ".jsonl": jsonLines,
  ".ndjson": jsonLines,
  ".parquet": async (file) => (await import("./parquet.ts")).readParquet(file),
  ".xlsx": async (file, isHeader) =>
    (await import("./xlsx.ts")).readXlsx(file, await bytesOf(file), isHeader),
};

export const TABLE_ENDINGS = Object.keys(READERS);

/** Undefined for a file that holds no table. Text may be gzipped. */
export function tableEnding(path: string): string | undefined {
  const ending = /\.\w+$/.exec(path.toLowerCase().replace(/(?<=sv|json|jsonl)\.gz$/, ""))?.[0];
  return TABLE_ENDINGS.find((known) => known === ending);
}

export async function readTable(file: TableFile, isHeader: IsHeader): Promise<Table> {
  const ending = tableEnding(file.path) ?? "";
  const reader = READERS[ending];
  if (!reader) throw new RangeError(`${file.path} holds no table.`);
  try {
    const { size } = await stat(file.path);
    requireWithin(file.name, ending === ".parquet" ? "storedBytes" : "bytes", size);
    return await reader(file, isHeader);
  } catch (cause) {
    throw cause instanceof SetupError ? cause : unreadable(file.name, cause);
  }
}

async function bytesOf({ path, name }: TableFile): Promise<Buffer> {
  const bytes = await readFile(path);
  if (!/\.gz$/i.test(path)) return bytes;
  return promisify(gunzip)(bytes, { maxOutputLength: LIMITS.bytes.most }).catch((cause) => {
    if (cause.code === "ERR_BUFFER_TOO_LARGE") throw pastLimit(`What ${name} unpacks to`, "bytes");
    throw damaged(name, "gzip", cause);
  });
}

async function textOf(file: TableFile): Promise<string> {
  return withLineFeeds(decodeText(file.name, await bytesOf(file)));
}
