import { sum } from "../base/lists.ts";
import type { Completion } from "./types.ts";

export interface Usage {
  model_calls: number;
  tool_calls: number;
  input_tokens: number;
  output_tokens: number;
  total_tokens: number;
}

export function usageOf({ message, inputTokens, outputTokens }: Completion): Usage {
  return {
    model_calls: 1,
    tool_calls: message.tool_calls?.length ?? 0,
    input_tokens: inputTokens,
    output_tokens: outputTokens,
    total_tokens: inputTokens + outputTokens,
  };
}

export function totalUsage(usages: readonly Usage[]): Usage {
  const total = (field: keyof Usage) => sum(usages.map((usage) => usage[field]));
  return {
    model_calls: total("model_calls"),
    tool_calls: total("tool_calls"),
    input_tokens: total("input_tokens"),
    output_tokens: total("output_tokens"),
    total_tokens: total("total_tokens"),
  };
}
