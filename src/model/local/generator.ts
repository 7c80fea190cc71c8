import { isDeepStrictEqual } from "node:util";
import type { LlamaContextSequence, Token } from "node-llama-cpp";
import type { ChatRequest } from "../types.ts";
import type { Prompt } from "./prompt.ts";

/** Small enough to notice an abort soon, and large enough to evaluate at full speed. */
export const CHUNK_TOKENS = 128;

/** llama.cpp takes a 32-bit seed, and reads the highest as "pick one at random". */
const SEED_COUNT = 2 ** 32 - 1;

type Sampling = ChatRequest & { maxTokens: number };

/**
 * Generates replies that depend on the request alone. Logits vary with how tokens are batched, so requests
 * run one at a time, each prompt is cut into chunks in a fixed way, and only whole chunks are reused.
 */
export class Generator {
  private evaluated: Token[][] = [];
  private readonly waiting: { prefix: string; run(): Promise<void> }[] = [];
  private working: Promise<void> | undefined;

  constructor(private readonly sequence: LlamaContextSequence) {}

  /** The reply's tokens, with the end token if the model wrote one. */
  generate(prompt: Prompt, sampling: Sampling, signal: AbortSignal): Promise<Token[]> {
    return new Promise((resolve, reject) => {
      this.waiting.push({
        prefix: prompt.tokens.slice(0, prompt.prefixLength).join(),
        run: () => this.sample(prompt, sampling, signal).then(resolve, reject),
      });
      this.working ??= this.work();
    });
  }

  async idle(): Promise<void> {
    await this.working;
  }

  /** Order changes no reply, so requests that share the evaluated prefix go first. */
  private async work(): Promise<void> {
    let next = this.waiting.shift();
    while (next) {
      const { prefix, run } = next;
      await run();
      const sharer = this.waiting.findIndex((request) => request.prefix === prefix);
      [next] = this.waiting.splice(Math.max(0, sharer), 1);
    }
    this.working = undefined;
  }

  private async sample(prompt: Prompt, sampling: Sampling, signal: AbortSignal): Promise<Token[]> {
    signal.throwIfAborted();
    const { tokens, prefixLength } = prompt;
    const chunks = [...chunked(tokens.slice(0, prefixLength)), ...chunked(tokens.slice(prefixLength))];
    await this.evaluate(chunks.slice(0, -1), signal);

    const reply: Token[] = [];
    const { temperature, topP = 1, repetitionPenalty = 1, seed, maxTokens } = sampling;
    for await (const token of this.sequence.evaluate(chunks.at(-1) ?? [], {
      temperature,
      topP,
      topK: 0,
      seed: Math.abs(seed) % SEED_COUNT,
      yieldEogToken: true,
      ...(repetitionPenalty !== 1 && {
        repeatPenalty: {
          penalty: repetitionPenalty,
          punishTokens: () => [...tokens, ...reply],
          maxPunishTokens: tokens.length + maxTokens,
        },
      }),
    })) {
      signal.throwIfAborted();
      reply.push(token);
      if (this.sequence.model.isEogToken(token) || reply.length >= maxTokens) break;
    }
    return reply;
  }

  /** Leaves exactly these chunks in the context. */
  private async evaluate(chunks: Token[][], signal: AbortSignal): Promise<void> {
    const stale = this.evaluated.findIndex((chunk, index) => !isDeepStrictEqual(chunk, chunks[index]));
    if (stale >= 0) this.evaluated.length = stale;
    // A recurrent model's state cannot be wound back.
    if (this.sequence.needsCheckpoints) this.evaluated = [];
    const start = this.evaluated.flat().length;
    await this.sequence.eraseContextTokenRanges([{ start, end: this.sequence.nextTokenIndex }]);
    for (const chunk of chunks.slice(this.evaluated.length)) {
      await this.sequence.evaluateWithoutGeneratingNewTokens(chunk);
      this.evaluated.push(chunk);
      signal.throwIfAborted();
    }
  }
}

function chunked(tokens: Token[]): Token[][] {
  return Array.from({ length: Math.ceil(tokens.length / CHUNK_TOKENS) }, (_, index) =>
    tokens.slice(index * CHUNK_TOKENS, (index + 1) * CHUNK_TOKENS),
  );
}
