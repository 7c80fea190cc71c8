import { inflateSync } from "node:zlib";
import { z } from "zod";
import { parseJson } from "../../../base/json.ts";
import { LIMITS } from "../../../data/limits.ts";
import type { Test } from "../../code/problem.ts";

const OPCODE = { protocol: 0x80, frame: 0x95, shortString: 0x8c, string: 0x58 };
/** Remembering the string, as protocols 4 and 2 do, and then the stop. */
const ENDINGS = ["2e", "942e", "71002e"];

const Tests = z.array(z.object({ input: z.string(), output: z.string() }));

/** `private_test_cases` is JSON, or base64 of zlib of that JSON, which is most often pickled first. */
export function unpackTests(packed: string): Test[] {
  if (packed.trim() === "") return [];
  const tests = Tests.safeParse(parseJson(/^\s*\[/.test(packed) ? packed : jsonIn(inflated(packed))));
  if (!tests.success) throw new Error("its private tests are not a list of inputs and outputs");
  return tests.data.map(({ input, output }) => ({ input, expected: output }));
}

function inflated(packed: string): Buffer {
  try {
    return inflateSync(Buffer.from(packed, "base64"), { maxOutputLength: LIMITS.bytes.most });
  } catch (cause) {
    const fault =
      cause instanceof RangeError
        ? `unpack to more than ${LIMITS.bytes.words}`
        : "are neither JSON nor base64 of zlib";
    throw new Error(`its private tests ${fault}`, { cause });
  }
}

/** Unpickling runs whatever the pickle names, so this reads a pickle of one string and no other. */
function jsonIn(bytes: Buffer): string {
  if (bytes[0] !== OPCODE.protocol) return bytes.toString();
  const at = bytes[2] === OPCODE.frame ? 11 : 2;
  const lengthBytes = { [OPCODE.shortString]: 1, [OPCODE.string]: 4 }[bytes[at] ?? 0];
  if (lengthBytes !== undefined && at + lengthBytes < bytes.length) {
    const start = at + 1 + lengthBytes;
    const end = start + bytes.readUIntLE(at + 1, lengthBytes);
    if (ENDINGS.includes(bytes.toString("hex", end, end + 4))) return bytes.toString("utf8", start, end);
  }
  throw new Error("its private tests are a pickle of something other than one string");
}
