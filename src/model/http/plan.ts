import { without } from "../../base/records.ts";
import type { ChatRequest, HttpTarget } from "../types.ts";
import { chat } from "./chat.ts";
import { completions } from "./completions.ts";
import { calledTools, echoedFields, hasToolCalls, sendable, usesTools } from "./history.ts";
import type { Quirks } from "./quirks.ts";
import { OUTPUT_ITEMS, responses } from "./responses.ts";
import type { Route } from "./route.ts";

/** A request as one server is to get it. */
export interface Plan {
  /** The request, with the output cap that is really sent. */
  request: ChatRequest;
  route: Route;
  body: Record<string, unknown>;
  /** What was sent and could be left out. */
  optionalFields: string[];
  /** The cap's name, if it has another that is still untried. */
  spareCapField?: string;
  /** How it differs from what was asked. */
  notices: string[];
}

export function planFor(asked: ChatRequest, quirks: Quirks, { id: model, api }: HttpTarget): Plan {
  const { provider, refused, outputLimit } = quirks;
  const needsResponses = quirks.onlyResponses || (quirks.toolsAtResponses && usesTools(asked));
  const route = asked.raw ? completions : needsResponses ? responses : chat;
  const leftOut = [...refused, ...route.lacks];
  const cap = asked.maxTokens && Math.max(asked.maxTokens, route.leastCap ?? 1);
  const request = { ...asked, maxTokens: cap && Math.min(cap, outputLimit) };

  const declaresOldTools = quirks.historyNeedsTools && !asked.tools?.length && hasToolCalls(asked);
  const conversation = route.conversation({
    ...request,
    messages: asked.messages.map((message) => sendable(message, leftOut)),
    tools: declaresOldTools ? calledTools(asked) : asked.tools,
  });

  const wanted = { ...route.settings(request, provider), ...(declaresOldTools && { tool_choice: "none" }) };
  const settings = without(wanted, refused.includes("stream") ? [...leftOut, "stream_options"] : leftOut);
  const echoed = echoedFields(asked).filter((field) => field !== OUTPUT_ITEMS);
  const dropped = [...setFields(wanted), ...echoed].filter((field) => leftOut.includes(field));

  const capFields = route.capFields(provider);
  const [capField = "max_tokens", nextCapField] = capFields.filter((field) => !refused.includes(field));
  const hasCap = request.maxTokens !== undefined;

  const notices = [
    ...dropped.map((field) => `${model} does not take ${field}, so it is left out.`),
    hasCap && capField !== capFields[0] && `${model} does not take ${capFields[0]}, so ${capField} is sent.`,
    cap !== asked.maxTokens && `The output cap is raised to ${cap}, the least that ${model} allows.`,
    request.maxTokens !== cap && `The output cap is lowered to the most that ${model} allows.`,
    route === responses && api !== "responses" && `${model} is called at /responses, as its server asks.`,
    declaresOldTools && `${model} wants tools declared once they were called, so they are, and barred.`,
  ];
  return {
    request,
    route,
    body: { model, ...conversation, ...settings, [capField]: request.maxTokens },
    optionalFields: [...setFields(settings), ...echoed.filter((field) => !leftOut.includes(field))],
    spareCapField: hasCap && nextCapField ? capField : undefined,
    notices: notices.filter((notice) => typeof notice === "string"),
  };
}

function setFields(fields: Record<string, unknown>): string[] {
  return Object.keys(fields).filter((name) => fields[name] !== undefined);
}
