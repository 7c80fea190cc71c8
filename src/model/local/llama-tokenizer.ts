import { z } from "zod";
import { field, type Metadata } from "./gguf-writer.ts";

const UNSUPPORTED = "only the tokenizers of the SmolLM, Llama 3 and GPT-2 families are supported";

const byteLevel = (useRegex: boolean) =>
  z.object({
    type: z.literal("ByteLevel"),
    add_prefix_space: z.literal(false),
    use_regex: z.literal(useRegex),
  });
const sequence = (first: z.ZodType, second: z.ZodType) =>
  z.object({ pretokenizers: z.tuple([first, second]) });
const digits = z.object({ type: z.literal("Digits"), individual_digits: z.literal(true) });
const llama3Split = z.object({
  behavior: z.literal("Isolated"),
  pattern: z.object({
    Regex: z.literal(
      String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`,
    ),
  }),
});

/** A `tokenizer.json` that llama.cpp can follow. It knows pre-tokenizers by name, so only exact matches pass. */
export const Tokenizer = z.object({
  pre_tokenizer: z.union(
    [
      sequence(digits, byteLevel(true)).transform(() => "smollm"),
      sequence(llama3Split, byteLevel(false)).transform(() => "llama-bpe"),
      byteLevel(true).transform(() => "gpt-2"),
    ],
    UNSUPPORTED,
  ),
  normalizer: z.null(UNSUPPORTED).optional(),
  added_tokens: z.array(z.object({ id: z.int(), content: z.string(), special: z.boolean() })),
  model: z.object({
    type: z.literal("BPE", UNSUPPORTED),
    vocab: z.record(z.string(), z.int()),
    merges: z.array(z.union([z.string(), z.array(z.string()).transform((pair) => pair.join(" "))])),
  }),
});

const TokenText = z.union([
  z.string(),
  z.object({ content: z.string() }).transform(({ content }) => content),
]);

export const TokenizerConfig = z.object({
  bos_token: TokenText.nullish(),
  eos_token: TokenText,
  chat_template: z
    .union([
      z.string(),
      z
        .array(z.object({ name: z.string(), template: z.string() }))
        .transform((templates) => templates.find(({ name }) => name === "default")?.template),
    ])
    .nullish(),
});

const TOKEN_TYPE = { normal: 1, control: 3, added: 4, unused: 5 };

export function tokenizerMetadata(
  { pre_tokenizer, added_tokens, model }: z.infer<typeof Tokenizer>,
  { bos_token, eos_token, chat_template }: z.infer<typeof TokenizerConfig>,
  vocabularySize: number,
): Metadata {
  // The embeddings may have more rows than there are tokens.
  const tokens = Array.from({ length: vocabularySize }, (_, id) => `[unused ${id}]`);
  const types = tokens.map(() => TOKEN_TYPE.unused);
  const define = (id: number, text: string, type: number) => {
    if (id >= vocabularySize) throw new Error(`the token ${text} has no embedding`);
    tokens[id] = text;
    types[id] = type;
  };
  for (const [text, id] of Object.entries(model.vocab)) define(id, text, TOKEN_TYPE.normal);
  for (const { id, content, special } of added_tokens) {
    define(id, content, special ? TOKEN_TYPE.control : TOKEN_TYPE.added);
  }
  const idOf = (text: string) => {
    if (!tokens.includes(text)) throw new Error(`the token ${text} is not in the vocabulary`);
    return field.uint(tokens.indexOf(text));
  };

  return {
    "tokenizer.ggml.model": field.text("gpt2"),
    "tokenizer.ggml.pre": field.text(pre_tokenizer),
    "tokenizer.ggml.tokens": field.texts(tokens),
    "tokenizer.ggml.token_type": field.ints(types),
    "tokenizer.ggml.merges": field.texts(model.merges),
    "tokenizer.ggml.bos_token_id": idOf(bos_token ?? eos_token),
    "tokenizer.ggml.eos_token_id": idOf(eos_token),
    // As in Transformers, the chat template writes it where it is wanted.
    "tokenizer.ggml.add_bos_token": field.bool(false),
    ...(chat_template && { "tokenizer.chat_template": field.text(chat_template) }),
  };
}
