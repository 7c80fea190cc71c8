import type { LlamaModel, Token } from "node-llama-cpp";

// A byte-level vocabulary writes a printable byte as itself, and the others as the characters from U+0100 on.
const UNPRINTABLE_BYTES = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
);

/** The exact text of a reply. For many byte-level vocabularies, llama.cpp would tidy `a != b` to `a!= b`. */
export function replyText(model: LlamaModel, reply: Token[]): string {
  const { model: kind, tokens: texts } = model.fileInfo.metadata.tokenizer.ggml;
  if (kind !== "gpt2") return model.detokenize(reply, true);
  const pieces = reply.map((token) => {
    const text = texts[token] ?? "";
    if (!model.getTokenAttributes(token).normal) return Buffer.from(text);
    const codes = Array.from(text, (character) => character.charCodeAt(0));
    return Buffer.from(codes.map((code) => UNPRINTABLE_BYTES[code - 256] ?? code));
  });
  return Buffer.concat(pieces).toString();
}
