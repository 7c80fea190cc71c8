import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { messageOf, SetupError } from "../../base/errors.ts";
import { decodeText, unreadable } from "../../base/files.ts";
import { isRecord } from "../../base/json.ts";
import { requireWithin } from "../../data/limits.ts";

/** Where a line is in its file. */
export interface Place {
  line: number;
  start: number;
  length: number;
}

export type Fields = Record<string, unknown>;

/** The objects of a JSON-lines file, one at a time: these files are longer than any string may be. */
export async function* objectsIn(path: string, signal: AbortSignal): AsyncGenerator<[Fields, Place]> {
  let line = 0;
  let start = 0;
  for await (const bytes of linesIn(path, signal)) {
    const place = { line: ++line, start, length: bytes.length };
    start += bytes.length + 1;
    const text = decodeText(path, bytes);
    if (/\S/.test(text)) yield [objectIn(text, `${path}, line ${line},`), place];
  }
}

export async function objectAt(path: string, { line, start, length }: Place): Promise<Fields> {
  const bytes = await buffer(
    createReadStream(path, { start, end: start + length - 1, highWaterMark: 1 << 22 }),
  );
  return objectIn(decodeText(path, bytes), `${path}, line ${line},`);
}

async function* linesIn(path: string, signal: AbortSignal): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let held = 0;
  try {
    for await (let chunk of createReadStream(path, {
      signal,
      highWaterMark: 1 << 22,
    }) as AsyncIterable<Buffer>) {
      for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n")) {
        yield Buffer.concat([...pieces, chunk.subarray(0, end)]);
        [pieces, held, chunk] = [[], 0, chunk.subarray(end + 1)];
      }
      pieces.push(chunk);
      held += chunk.length;
      requireWithin(`A line of ${path}`, "bytes", held);
    }
  } catch (cause) {
    throw cause instanceof SetupError ? cause : unreadable(path, cause);
  }
  yield Buffer.concat(pieces);
}

function objectIn(text: string, subject: string): Fields {
  try {
    const value: unknown = JSON.parse(text);
    if (isRecord(value)) return value;
    throw new Error("it has no keys");
  } catch (cause) {
    throw new SetupError({
      problem: `${subject} is not a JSON object (${messageOf(cause)}).`,
      mend: "Write one whole object on each line, as the Hub's files do.",
      cause,
    });
  }
}
