import { GGMLQuantizationType } from "@huggingface/gguf";
import { z } from "zod";
import { field, type Metadata, type Tensor } from "./gguf-writer.ts";
import type { StoredTensor } from "./safetensors.ts";

const Rope = z.union(
  [
    z.object({ rope_type: z.literal("default"), rope_theta: z.number().optional() }),
    z.object({
      rope_type: z.literal("llama3"),
      rope_theta: z.number().optional(),
      factor: z.number(),
      low_freq_factor: z.number(),
      high_freq_factor: z.number(),
      original_max_position_embeddings: z.number(),
    }),
  ],
  "only plain and llama3 RoPE are supported",
);

/** The `config.json` of a model that can be repacked. */
export const LlamaConfig = z
  .object({
    model_type: z.literal("llama", { error: ({ input }) => `the architecture is ${input}, not llama` }),
    hidden_act: z.literal("silu").optional(),
    vocab_size: z.int(),
    hidden_size: z.int(),
    intermediate_size: z.int(),
    num_hidden_layers: z.int(),
    num_attention_heads: z.int(),
    num_key_value_heads: z.int().nullish(),
    head_dim: z.int().nullish(),
    max_position_embeddings: z.int(),
    rms_norm_eps: z.number(),
    tie_word_embeddings: z.boolean().default(false),
    rope_theta: z.number().default(10_000),
    rope_scaling: Rope.nullish(),
    // Transformers 5 keeps the two settings above here.
    rope_parameters: Rope.nullish(),
  })
  .transform((config) => {
    const rope = config.rope_parameters ?? config.rope_scaling;
    const headSize = config.head_dim ?? config.hidden_size / config.num_attention_heads;
    return { ...config, rope, headSize, rope_theta: rope?.rope_theta ?? config.rope_theta };
  });
type LlamaConfig = z.infer<typeof LlamaConfig>;

const GGUF_NAMES: Record<string, string> = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  lm_head: "output",
  input_layernorm: "attn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  post_attention_layernorm: "ffn_norm",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

const DTYPES: Record<
  string,
  { type: GGMLQuantizationType; bytes: number; at(data: Buffer, at: number): number }
> = {
  F32: { type: GGMLQuantizationType.F32, bytes: 4, at: (data, at) => data.readFloatLE(at) },
  F16: { type: GGMLQuantizationType.F16, bytes: 2, at: (data, at) => widen(data.readUInt16LE(at), 10) },
  BF16: { type: GGMLQuantizationType.BF16, bytes: 2, at: (data, at) => widen(data.readUInt16LE(at), 7) },
};

const CHUNK_BYTES = 4 * 2 ** 20;

export function llamaMetadata(config: LlamaConfig): Metadata {
  return {
    "general.architecture": field.text("llama"),
    "llama.vocab_size": field.uint(config.vocab_size),
    "llama.context_length": field.uint(config.max_position_embeddings),
    "llama.embedding_length": field.uint(config.hidden_size),
    "llama.feed_forward_length": field.uint(config.intermediate_size),
    "llama.block_count": field.uint(config.num_hidden_layers),
    "llama.attention.head_count": field.uint(config.num_attention_heads),
    "llama.attention.head_count_kv": field.uint(config.num_key_value_heads ?? config.num_attention_heads),
    "llama.attention.key_length": field.uint(config.headSize),
    "llama.attention.value_length": field.uint(config.headSize),
    "llama.attention.layer_norm_rms_epsilon": field.float(config.rms_norm_eps),
    "llama.rope.dimension_count": field.uint(config.headSize),
    "llama.rope.freq_base": field.float(config.rope_theta),
  };
}

export function llamaTensors(config: LlamaConfig, stored: StoredTensor[]): Tensor[] {
  // llama.cpp would quietly use the embeddings in its place.
  if (!config.tie_word_embeddings && !stored.some(({ name }) => name === "lm_head.weight")) {
    throw new Error("the tensor lm_head.weight is missing");
  }
  const weights = stored.filter(({ name }) => !name.endsWith(".rotary_emb.inv_freq"));
  return [...weights.map((tensor) => convert(tensor, config.headSize)), ...ropeFactors(config)];
}

function convert({ name, dtype, shape, read }: StoredTensor, headSize: number): Tensor {
  const [, layer, part = ""] = /^(?:model\.layers\.(\d+)\.)?(.+)\.weight$/.exec(name) ?? [];
  const format = DTYPES[dtype];
  if (!GGUF_NAMES[part] || !format) throw new Error(`the ${dtype} tensor ${name} is not supported`);
  const ggufName = `${layer ? `blk.${layer}.` : ""}${GGUF_NAMES[part]}.weight`;
  const [rows = 0, columns] = shape;

  // llama.cpp takes norms only as F32.
  if (columns === undefined) {
    return vector(ggufName, rows, async () => {
      const data = await read(0, rows * format.bytes);
      return Float32Array.from({ length: rows }, (_, index) => format.at(data, index * format.bytes));
    });
  }

  const rowBytes = columns * format.bytes;
  const byteLength = rows * rowBytes;
  const isRotated = part === "self_attn.q_proj" || part === "self_attn.k_proj";
  const step = isRotated ? headSize * rowBytes : CHUNK_BYTES;
  async function* chunks() {
    for (let offset = 0; offset < byteLength; offset += step) {
      const data = await read(offset, Math.min(step, byteLength - offset));
      yield isRotated ? interleaveHalves(data, headSize) : data;
    }
  }
  return { name: ggufName, type: format.type, shape, byteLength, chunks };
}

/** Transformers rotates row j of a head with row j + half; llama.cpp rotates neighbours. */
function interleaveHalves(head: Buffer, rows: number): Buffer {
  const rowBytes = head.length / rows;
  const sources = Array.from({ length: rows }, (_, row) => (row % 2) * (rows / 2) + Math.floor(row / 2));
  return Buffer.concat(sources.map((row) => head.subarray(row * rowBytes, (row + 1) * rowBytes)));
}

/** Llama 3 slows its long waves. llama.cpp wants the divisor of each frequency as a tensor. */
function ropeFactors({ rope, rope_theta, headSize }: LlamaConfig): Tensor[] {
  if (rope?.rope_type !== "llama3") return [];
  const divisors = Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    const wavelength = 2 * Math.PI * rope_theta ** ((2 * pair) / headSize);
    const turns = rope.original_max_position_embeddings / wavelength;
    const ramp = (turns - rope.low_freq_factor) / (rope.high_freq_factor - rope.low_freq_factor);
    const kept = Math.min(1, Math.max(0, ramp));
    return 1 / (kept + (1 - kept) / rope.factor);
  });
  return [vector("rope_freqs.weight", divisors.length, async () => divisors)];
}

function vector(name: string, length: number, values: () => Promise<Float32Array>): Tensor {
  async function* chunks() {
    yield new Uint8Array((await values()).buffer);
  }
  return { name, type: GGMLQuantizationType.F32, shape: [length], byteLength: length * 4, chunks };
}

/** The value of a finite 16-bit float. */
function widen(bits: number, fractionBits: number): number {
  const bias = 2 ** (14 - fractionBits) - 1;
  const exponent = (bits & 0x7fff) >> fractionBits;
  const fraction = (bits % 2 ** fractionBits) / 2 ** fractionBits;
  const size = exponent === 0 ? fraction * 2 ** (1 - bias) : (1 + fraction) * 2 ** (exponent - bias);
  return bits & 0x8000 ? -size : size;
}
