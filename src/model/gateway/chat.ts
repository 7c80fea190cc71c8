import { z } from "zod";
import { without } from "../../base/records.ts";
import type { Message } from "../types.ts";
import { type Answer, Content, type Dialect, type Heading, parsed } from "./dialect.ts";

const Call = z.object({
  id: z.string(),
  type: z.literal("function").default("function"),
  function: z.object({ name: z.string(), arguments: z.string() }),
});

const ChatMessage = z
  .discriminatedUnion("role", [
    z.object({ role: z.enum(["system", "developer", "user"]), content: Content, name: z.string().nullish() }),
    z.object({ role: z.literal("assistant"), content: Content, tool_calls: z.array(Call).nullish() }),
    z.object({ role: z.literal("tool"), content: Content, tool_call_id: z.string() }),
  ])
  .transform((message): Message => {
    if (message.role === "tool") return message;
    if (message.role === "assistant") {
      const { tool_calls, ...said } = message;
      return tool_calls?.length ? { ...said, tool_calls } : said;
    }
    const { role, content, name } = message;
    return { role: role === "user" ? role : "system", content, ...(name && { name }) };
  });

const Tool = z.object({
  type: z.literal("function", "Only function tools are taken"),
  function: z.object({
    name: z.string(),
    description: z.string().nullish(),
    parameters: z.record(z.string(), z.unknown()).nullish(),
    strict: z.boolean().nullish(),
  }),
});

const Request = z.looseObject({
  model: z.string().default(""),
  messages: z.array(ChatMessage).min(1),
  tools: z.array(Tool).nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  max_tokens: z.int().positive().nullish(),
  max_completion_tokens: z.int().positive().nullish(),
  seed: z.int().nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.literal(1, "One choice is given; ask again for another").nullish(),
  logprobs: z.literal(false, "They are not given").nullish(),
  functions: z.null("Give them as tools").optional(),
});

/** These change no reply, and often differ from call to call, which would defeat the cache. */
const BOOKKEEPING = ["user", "metadata", "store", "safety_identifier", "prompt_cache_key"];

export const chat: Dialect = {
  path: "/chat/completions",

  read(body) {
    const request = parsed(Request, body);
    const fields = without(request, [...Object.keys(Request.shape), ...BOOKKEEPING]);
    return {
      model: request.model,
      messages: request.messages,
      tools: (request.tools ?? []).map(({ function: { name, description, parameters, strict } }) => ({
        name,
        description: description ?? "",
        parameters: parameters ?? { type: "object", properties: {} },
        ...(strict && { strict }),
      })),
      temperature: request.temperature ?? undefined,
      topP: request.top_p ?? undefined,
      maxTokens: request.max_completion_tokens ?? request.max_tokens ?? undefined,
      seed: request.seed ?? undefined,
      fields: Object.fromEntries(Object.entries(fields).filter(([, value]) => (value ?? null) !== null)),
      stream: request.stream ?? false,
      streamsUsage: request.stream_options?.include_usage ?? false,
    };
  },

  body(answer, heading) {
    const { content, tool_calls } = answer.message;
    const message = { role: "assistant", content: content || (tool_calls ? null : ""), tool_calls };
    return {
      ...heading,
      object: "chat.completion",
      choices: [{ index: 0, message, logprobs: null, finish_reason: endingOf(answer) }],
      usage: usageOf(answer),
    };
  },

  opening: (heading) => [chunk(heading, { role: "assistant", content: "" })],

  events(answer, heading, { streamsUsage }) {
    const { content, tool_calls } = answer.message;
    const calls = tool_calls?.map((call, index) => ({ index, ...call }));
    const usage = { data: { ...chunk(heading, {}).data, choices: [], usage: usageOf(answer) } };
    return [
      chunk(heading, { content, tool_calls: calls }),
      chunk(heading, {}, endingOf(answer)),
      ...(streamsUsage ? [usage] : []),
      { data: "[DONE]" },
    ];
  },
};

function chunk(heading: Heading, delta: object, finish_reason: string | null = null) {
  return {
    data: { ...heading, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] },
  };
}

/** Clients check it against OpenAI's own few words. */
export function endingOf({ message, finishReason }: Answer): string {
  if (message.tool_calls) return "tool_calls";
  return ["length", "content_filter"].includes(finishReason) ? finishReason : "stop";
}

export function usageOf({ usage }: Answer) {
  return {
    prompt_tokens: usage.input_tokens,
    completion_tokens: usage.output_tokens,
    total_tokens: usage.total_tokens,
  };
}
