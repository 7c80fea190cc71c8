import { chat } from "./chat.ts";
import { hasToolCalls, usesTools } from "./history.ts";
import type { Plan } from "./plan.ts";
import type { Quirks } from "./quirks.ts";
import type { ServerError } from "./server-error.ts";

const UNKNOWN_FIELD =
  /unsupported|(not|n't) (be )?(support|permit|allow|accept)|unknown|unrecogni[sz]ed|unexpected|extra[_ ]|deprecated/i;
const BAD_VALUE = /cannot|must|should|only|invalid (value|param)|range/i;
const CAP_FIELD = /max_?(completion_|output_?|new_)?tokens/i;
/** Such an error names a tool's arguments, and one of those may be called "temperature". */
const ABOUT_A_CALL = /tool_use_failed|tool call validation|schema for function/i;
const WANTS_RESPONSES = /\/responses\b|responses api/i;
const WANTS_TOOLS = /\b(tools|toolConfig)\b.{0,30}\b(param|defined|specified|required)/i;
/** Smaller numbers in a message are versions and statuses, not limits. */
const LEAST_OUTPUT_LIMIT = 512;

/** What a refusal says should be done differently. Each lesson changes the request, so learning comes to an end. */
export function lessonFrom(error: ServerError, plan: Plan): Partial<Quirks> | undefined {
  const { message: words, status, param } = error;
  const { request, route, body, optionalFields, spareCapField } = plan;
  if (route === chat && WANTS_RESPONSES.test(words))
    return usesTools(request) ? { toolsAtResponses: true } : { onlyResponses: true };
  if ((status !== 400 && status !== 422) || ABOUT_A_CALL.test(words)) return undefined;
  if (!body.tools && hasToolCalls(request) && WANTS_TOOLS.test(words)) return { historyNeedsTools: true };

  const isUnknown = UNKNOWN_FIELD.test(words);
  const names = (field: string) => words.split(/\W+/).includes(field);
  // The cap is renamed or lowered, and never dropped: --max-cost relies on it.
  if (isUnknown && spareCapField && names(spareCapField)) return { refused: [spareCapField] };
  const outputLimit = CAP_FIELD.test(words) && largestBelow(request.maxTokens ?? 0, words);
  if (outputLimit) return { outputLimit };

  const field =
    optionalFields.find((name) => name === param) ??
    (isUnknown || BAD_VALUE.test(words) ? optionalFields.find(names) : undefined);
  return field === undefined ? undefined : { refused: [field] };
}

function largestBelow(cap: number, words: string): number | undefined {
  const numbers = words
    .match(/(?<![\w-])\d[\d,]*(?![\w-])/g)
    ?.map((text) => Number(text.replaceAll(",", "")));
  const largest = Math.max(...(numbers ?? []).filter((number) => number < cap));
  if (largest < LEAST_OUTPUT_LIMIT) return undefined;
  return words.includes("exclusive") ? largest - 1 : largest;
}
