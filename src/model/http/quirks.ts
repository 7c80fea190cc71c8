import type { HttpTarget } from "../types.ts";

/** What is known of a server's ways. It is never changed in place, so each call can try out a copy of its own. */
export interface Quirks {
  provider?: string;
  /** Fields that it refuses or ignores, of a request or of an echoed message. */
  refused: readonly string[];
  /** The largest output cap that it accepts. */
  outputLimit: number;
  /** It serves the model only at /responses. */
  onlyResponses: boolean;
  /** It takes tools only at /responses. */
  toolsAtResponses: boolean;
  /** It refuses a history with tool calls unless the request declares tools. */
  historyNeedsTools: boolean;
}

const VLLM_FIELDS = ["repetition_penalty", "chat_template_kwargs"];
/** A field that is ignored draws no error, so it can be known only from here. */
const NOT_TAKEN = new Map([
  ["openai", VLLM_FIELDS],
  ["gemini", VLLM_FIELDS],
  ["ollama", VLLM_FIELDS],
  ["anthropic", [...VLLM_FIELDS, "seed"]],
]);

export function expectedQuirks({ provider, api }: Pick<HttpTarget, "provider" | "api">): Quirks {
  return {
    provider,
    refused: NOT_TAKEN.get(provider ?? "") ?? [],
    outputLimit: Infinity,
    onlyResponses: api === "responses",
    toolsAtResponses: false,
    historyNeedsTools: false,
  };
}

/** Knowledge only grows, so calls may learn in any order. */
export function withLesson(known: Quirks, lesson: Partial<Quirks>): Quirks {
  return {
    provider: known.provider ?? lesson.provider,
    refused: [...new Set([...known.refused, ...(lesson.refused ?? [])])],
    outputLimit: Math.min(known.outputLimit, lesson.outputLimit ?? Infinity),
    onlyResponses: known.onlyResponses || Boolean(lesson.onlyResponses),
    toolsAtResponses: known.toolsAtResponses || Boolean(lesson.toolsAtResponses),
    historyNeedsTools: known.historyNeedsTools || Boolean(lesson.historyNeedsTools),
  };
}
