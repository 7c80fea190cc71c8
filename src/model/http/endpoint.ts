import OpenAI, { APIError } from "openai";
import { Agent, fetch } from "undici";
import { z } from "zod";
import { at } from "../../base/lists.ts";
import { TransientError } from "../errors.ts";
import type { ChatRequest, Completion, Endpoint, HttpTarget, ToolCall } from "../types.ts";
import { classify, rootCause } from "./failure.ts";

const LISTING_TIMEOUT_MS = 30_000;
const CHARS_PER_TOKEN = 4;

const ModelList = z.object({
  data: z.array(z.object({ id: z.string(), max_model_len: z.number().nullish() })),
});

const ChatReply = z.object({
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        message: z.looseObject({
          content: z.string().nullish(),
          tool_calls: z
            .array(
              z.looseObject({
                id: z.string().nullish(),
                function: z.object({ name: z.string(), arguments: z.string().nullish() }),
              }),
            )
            .nullish(),
        }),
      }),
    )
    .min(1),
  usage: z.object({ prompt_tokens: z.number(), completion_tokens: z.number() }).nullish().catch(null),
});

/** A model behind an OpenAI-compatible chat-completions route. */
export function httpEndpoint({ id: model, baseUrl, keyVariable, timeoutMs }: HttpTarget): Endpoint {
  const key = keyVariable && process.env[keyVariable]?.trim();
  // Node's own agent gives up on headers after 300 s, which a long generation can outlast.
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
  const api = new OpenAI({
    baseURL: baseUrl,
    apiKey: key || "EMPTY",
    maxRetries: 0,
    logLevel: "off",
    fetch: fetch as unknown as typeof globalThis.fetch,
    fetchOptions: { dispatcher } as never,
  });

  function failure(error: unknown): Error {
    const response = error instanceof APIError && error.status !== undefined ? error : undefined;
    const words = response
      ? [response.message.replace(/^\d+ /, ""), response.code].filter(Boolean).join("; ")
      : rootCause(error);
    // Servers quote the key that they refuse.
    const text = (key ? words.replaceAll(key, "[key]") : words).replace(/\s+/g, " ").slice(0, 500);
    return classify({ status: response?.status, headers: response?.headers, text }, model, baseUrl);
  }

  return {
    async open(signal) {
      const listing = await api.get("/models", { signal, timeout: LISTING_TIMEOUT_MS }).catch((error) => {
        // A server that has no model list is alive all the same.
        if (error instanceof APIError && error.status !== undefined) return undefined;
        throw failure(error);
      });
      const entry = ModelList.safeParse(listing).data?.data.find(({ id }) => id === model);
      return { contextWindow: entry?.max_model_len ?? undefined, unlisted: entry === undefined };
    },

    async complete(request, signal) {
      const body = requestBody(model, request);
      const deadline = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]);
      const reply = await api
        .post("/chat/completions", { body, signal: deadline, timeout: timeoutMs })
        .catch((error) => Promise.reject(failure(error)));
      return completionOf(reply, request);
    },

    close: () => dispatcher.destroy(),
  };
}

function requestBody(model: string, request: ChatRequest): Record<string, unknown> {
  return {
    model,
    messages: request.messages,
    tools: request.tools?.length
      ? request.tools.map((tool) => ({ type: "function", function: tool }))
      : undefined,
    seed: request.seed,
    temperature: request.temperature,
    top_p: request.topP,
    max_tokens: request.maxTokens,
    repetition_penalty: request.repetitionPenalty,
    chat_template_kwargs: request.thinking === undefined ? undefined : { enable_thinking: request.thinking },
  };
}

function completionOf(reply: unknown, request: ChatRequest): Completion {
  const parsed = ChatReply.safeParse(reply);
  if (!parsed.success) throw new TransientError("its reply was not a chat completion");
  const { choices, usage } = parsed.data;
  const { message, finish_reason } = at(choices, 0);
  if (finish_reason === "error" || finish_reason === "abort")
    throw new TransientError("it failed while it wrote the reply");
  const calls = (message.tool_calls ?? []).map(
    (call, index): ToolCall => ({
      ...call,
      id: call.id || `call_${request.seed}_${index}`,
      type: "function",
      function: { name: call.function.name, arguments: call.function.arguments || "{}" },
    }),
  );
  const estimate = (value: unknown) => Math.ceil(JSON.stringify(value).length / CHARS_PER_TOKEN);
  return {
    message: {
      role: "assistant",
      content: message.content ?? "",
      ...(calls.length > 0 && { tool_calls: calls }),
    },
    finishReason: finish_reason ?? "stop",
    inputTokens: usage?.prompt_tokens ?? estimate(request.messages),
    outputTokens: usage?.completion_tokens ?? estimate(message),
  };
}
