import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import { z } from "zod";

export interface StoredTensor {
  name: string;
  dtype: string;
  shape: number[];
  /** Reads part of the tensor's bytes. */
  read(offset: number, length: number): Promise<Buffer>;
}

const MAX_HEADER_BYTES = 100_000_000;
const Header = z.record(
  z.string(),
  z.object({ dtype: z.string(), shape: z.array(z.int()), data_offsets: z.tuple([z.int(), z.int()]) }),
);

/** Lists the tensors of a safetensors file, and reads none of them yet. */
export async function storedTensors(path: string): Promise<StoredTensor[]> {
  const { size } = await stat(path);
  const damaged = new Error(`${basename(path)} is cut short, or is not a safetensors file`);
  const read = (start: number, length: number) =>
    buffer(createReadStream(path, { start, end: start + length - 1, highWaterMark: length }));

  const headerBytes = size > 8 ? Number((await read(0, 8)).readBigUInt64LE()) : 0;
  if (headerBytes === 0 || headerBytes > Math.min(size - 8, MAX_HEADER_BYTES)) throw damaged;
  const { __metadata__, ...header } = JSON.parse((await read(8, headerBytes)).toString());
  const dataStart = 8 + headerBytes;

  return Object.entries(Header.parse(header)).map(([name, { dtype, shape, data_offsets }]) => {
    const [start, end] = data_offsets;
    if (dataStart + end > size) throw damaged;
    return { name, dtype, shape, read: (offset, length) => read(dataStart + start + offset, length) };
  });
}
