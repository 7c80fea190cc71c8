import type { ModelAddress } from "../model/address.ts";
import type { Decoding } from "../model/types.ts";
import type { JobSettings, SharedSettings } from "./options.ts";

const TEMPERATURE = { search: 0.2, evaluation: 0, reflection: 1 };
const PAPER_TASK = { topP: 0.9, maxTokens: 32_768, repetitionPenalty: 1.05, thinking: false };
const PAPER_REFLECTION = { topP: 1, maxTokens: 48_000, thinking: true };
/** A small model on a CPU writes slowly, and rambles if it is let. */
const LOCAL_MAX_TOKENS = { task: 64, reflection: 256 };

export type Use = "search" | "evaluation";

// Outside the preset only what every endpoint accepts is sent.

export function taskDecoding(settings: SharedSettings, model: ModelAddress, use: Use): Decoding {
  const preset = settings.preset === "paper" ? PAPER_TASK : undefined;
  return {
    ...preset,
    ...(settings.topP !== undefined && { topP: settings.topP }),
    temperature: settings.temperature ?? TEMPERATURE[use],
    maxTokens: settings.maxTokens ?? ("local" in model ? LOCAL_MAX_TOKENS.task : preset?.maxTokens),
  };
}

export function reflectionDecoding(settings: JobSettings, model: ModelAddress): Decoding {
  const preset = settings.preset === "paper" ? PAPER_REFLECTION : undefined;
  return {
    ...preset,
    temperature: TEMPERATURE.reflection,
    maxTokens:
      settings.reflectionMaxTokens ?? ("local" in model ? LOCAL_MAX_TOKENS.reflection : preset?.maxTokens),
  };
}

export function judgeDecoding(model: ModelAddress): Decoding {
  return {
    temperature: TEMPERATURE.evaluation,
    maxTokens: "local" in model ? LOCAL_MAX_TOKENS.reflection : undefined,
  };
}

/** Names every field, so that a stored job shows which were left to the server. */
export function storedDecoding({ temperature, topP, maxTokens, repetitionPenalty, thinking }: Decoding) {
  return {
    temperature,
    top_p: topP ?? null,
    max_tokens: maxTokens ?? null,
    repetition_penalty: repetitionPenalty ?? null,
    thinking: thinking ?? null,
  };
}
