import {
  type GGMLQuantizationType,
  type GGUFTypedMetadata,
  GGUFValueType,
  serializeGgufMetadata,
} from "@huggingface/gguf";

const ALIGNMENT = 32;

export type Metadata = Record<string, { type: GGUFValueType; subType?: GGUFValueType; value: unknown }>;

export const field = {
  uint: (value: number) => ({ type: GGUFValueType.UINT32, value }),
  float: (value: number) => ({ type: GGUFValueType.FLOAT32, value }),
  bool: (value: boolean) => ({ type: GGUFValueType.BOOL, value }),
  text: (value: string) => ({ type: GGUFValueType.STRING, value }),
  texts: (value: string[]) => ({ type: GGUFValueType.ARRAY, subType: GGUFValueType.STRING, value }),
  ints: (value: number[]) => ({ type: GGUFValueType.ARRAY, subType: GGUFValueType.INT32, value }),
};

export interface Tensor {
  name: string;
  type: GGMLQuantizationType;
  /** Rows first, as in safetensors. */
  shape: number[];
  byteLength: number;
  chunks(): AsyncIterable<Uint8Array>;
}

/** The bytes of a GGUF file, a piece at a time. */
export async function* ggufBytes(metadata: Metadata, tensors: Tensor[]): AsyncIterable<Uint8Array> {
  const counts = {
    version: field.uint(3),
    tensor_count: { type: GGUFValueType.UINT64, value: BigInt(tensors.length) },
  };
  // The tensors' descriptions must follow with no padding.
  const parts = [serializeGgufMetadata({ ...counts, ...metadata } as GGUFTypedMetadata, { alignment: 1 })];
  let offset = 0;
  for (const { name, type, shape, byteLength } of tensors) {
    parts.push(uint64(Buffer.byteLength(name)), Buffer.from(name), uint32(shape.length));
    parts.push(...shape.toReversed().map(uint64), uint32(type), uint64(offset));
    offset += byteLength + padding(byteLength).length;
  }
  const header = Buffer.concat(parts);
  yield header;
  yield padding(header.length);
  for (const tensor of tensors) {
    yield* tensor.chunks();
    yield padding(tensor.byteLength);
  }
}

const uint32 = (value: number) => new Uint8Array(Uint32Array.of(value).buffer);
const uint64 = (value: number) => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
const padding = (length: number) => new Uint8Array((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT);
