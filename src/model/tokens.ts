import { sum } from "../base/lists.ts";
import type { ChatRequest } from "./types.ts";

export const CHARS_PER_TOKEN = 4;

/** No tokenizer is at hand. As JSON, a message has about the overhead that a chat template gives it. */
export function estimateTokens(value: unknown): number {
  return Math.ceil(Buffer.byteLength(JSON.stringify(value)) / CHARS_PER_TOKEN);
}

export function estimateInput({ messages, tools = [] }: ChatRequest): number {
  return estimateTokens([...messages, ...tools]);
}

/** Leaves out all that a template may drop or a tokenizer may squeeze, such as tools and runs of spaces. */
export function lowInputEstimate({ messages }: ChatRequest): number {
  return sum(messages.map(({ content }) => content.replace(/[\s=*#_.-]{2,}/g, " ").length)) / CHARS_PER_TOKEN;
}

/** The tighter of two caps on output, either of which may be unset. */
export function lowerCap(a: number | undefined, b: number | undefined): number | undefined {
  return a === undefined || b === undefined ? (a ?? b) : Math.min(a, b);
}
