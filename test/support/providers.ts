import { chunk, DONE, failure, halves, tokensIn, usageFor, usualEvents } from "./wire.ts";

// Each provider's ways, as its documents, source and bug reports give them, around a simulated model.
// `refuse` gives the error for a request that it would not take, and `events` its stream for a reply.

const STANDARD_FIELDS = "model messages tools tool_choice temperature top_p max_tokens stream stream_options";
const strangerIn = (value, known) => Object.keys(value).find((key) => !known.split(" ").includes(key));
const callsIn = ({ messages }) => messages.flatMap(({ tool_calls }) => tool_calls ?? []);
const hasEmptyText = ({ messages }) => messages.some(({ content }) => content === "" || content === null);
const openAiError = (message, param, code = null) =>
  failure(400, message, { type: "invalid_request_error", param, code });
const unsupported = (param, advice = "") =>
  openAiError(
    `Unsupported parameter: '${param}' is not supported with this model.${advice}`,
    param,
    "unsupported_parameter",
  );

function refuseAsAllDo(request) {
  const ids = callsIn(request).map(({ id }) => id);
  const answered = request.messages.flatMap(({ tool_call_id }) => tool_call_id ?? []);
  if (ids.includes("") || new Set(ids).size < ids.length || `${ids}` !== `${answered}`)
    return failure(400, "Each tool call needs an id of its own, and an answer.");
  if (request.tools?.length === 0 || (request.tool_choice && !request.tools))
    return failure(400, "No tool is given.");
  if (request.stream_options && !request.stream) return failure(400, "Those options are for streams.");
}

const vllm = {
  models: [{ id: "simulated", owned_by: "vllm", max_model_len: 16_384 }],
  refuse({ messages, max_tokens: cap = 0 }) {
    if (tokensIn(messages) + cap <= 16_384) return;
    const least = Math.max(1, 16_385 - cap);
    return failure(
      400,
      `This model's maximum context length is 16384 tokens. However, you requested ${cap} output tokens and your prompt contains at least ${least} input tokens, for a total of at least ${least + cap} tokens.`,
      { type: "BadRequestError", param: "input_tokens", code: 400 },
    );
  },
  // With no reasoning parser, and a tool parser that does not fit the model.
  events({ text = "", toolCalls = [] }, request) {
    const written = toolCalls.map(([name, args]) => {
      const parts = Object.entries(args).map(([key, value]) => `<parameter=${key}>\n${value}\n</parameter>`);
      return `<tool_call>\n<function=${name}>\n${parts.join("\n")}\n</function>\n</tool_call>`;
    });
    return usualEvents({ text: `Answer: a thought\n</think>\n${text}${written.join("\n")}` }, request);
  },
};

const llamacpp = {
  models: [{ id: "model.gguf", owned_by: "llamacpp", meta: { n_ctx_train: 131_072 } }],
  refuse(request, earlier) {
    if (earlier === 2) return failure(503, "Loading model", { type: "unavailable_error", code: 503 });
    if (earlier === 9) return failure(500, "Context size has been exceeded.", { code: 500 });
    if (request.messages.at(-1).role === "assistant") return failure(400, "That would be continued.");
  },
  events: (reply, request) => [
    chunk({ reasoning_content: "Answer: a thought" }),
    ...usualEvents(reply, request),
  ],
};

const ollama = {
  models: [{ id: "simulated:latest", owned_by: "library" }],
  // Whole calls, all with the index 0.
  events: ({ text = "", toolCalls = [] }, request) => [
    chunk({ role: "assistant", content: "", reasoning: "Answer: a thought" }),
    ...toolCalls.map(([name, args], index) => {
      const called = { name, arguments: JSON.stringify(args) };
      return chunk({ tool_calls: [{ id: `call_${index}`, index: 0, type: "function", function: called }] });
    }),
    ...usualEvents({ text }, request),
  ],
};

const openai = {
  refuse({ body, messages }) {
    if (body.max_tokens) return unsupported("max_tokens", " Use 'max_completion_tokens' instead.");
    const stranger =
      strangerIn(body, `${STANDARD_FIELDS} seed max_completion_tokens`) ??
      messages.map((message) => strangerIn(message, "role content tool_calls tool_call_id")).find(Boolean);
    if (stranger) return openAiError(`Unknown parameter: '${stranger}'.`, stranger, "unknown_parameter");
    if (body.top_p) return unsupported("top_p");
    if ((body.temperature ?? 1) !== 1) {
      const words = `Unsupported value: 'temperature' does not support ${body.temperature} with this model. Only the default (1) value is supported.`;
      return openAiError(words, "temperature", "unsupported_value");
    }
    if (body.max_completion_tokens > 16_384) {
      const words = `max_tokens is too large: ${body.max_completion_tokens}. This model supports at most 16384 completion tokens, whereas you provided ${body.max_completion_tokens}.`;
      return openAiError(words, "max_tokens", "invalid_value");
    }
  },
  events: usualEvents,
};

const BLOCK = { type: "reasoning.text", index: 0, format: "anthropic-claude-v1" };
const openrouter = {
  path: "/api/v1",
  refuse({ messages }, earlier) {
    const upstream = { code: 502, message: "Provider returned error" };
    if (earlier === 3) return { status: 200, body: { error: upstream } };
    if (earlier === 7)
      return {
        events: [chunk({ content: "Answer: half" }), { ...chunk({}, "error"), error: upstream }, DONE],
      };
    const isWhole = ([block, ...more] = []) =>
      block?.text === "Answer: a thought" && block.signature === "signed" && more.length === 0;
    if (messages.some(({ tool_calls, reasoning_details }) => tool_calls && !isWhole(reasoning_details))) {
      const metadata = { raw: '{"error":{"message":"Invalid `signature` in `thinking` block"}}' };
      return failure(400, "Provider returned error", { code: 400, metadata });
    }
  },
  events: (reply, request) => [
    ": OPENROUTER PROCESSING\n\n",
    ...halves("Answer: a thought").map((text) =>
      chunk({ content: null, reasoning: text, reasoning_details: [{ ...BLOCK, text }] }),
    ),
    chunk({ reasoning_details: [{ ...BLOCK, signature: "signed" }] }),
    ...usualEvents(reply, request).slice(0, -1),
    { ...chunk({ content: "", reasoning_details: [] }), usage: { ...usageFor(request), cost: 0.001 } },
    DONE,
  ],
};

const anthropic = {
  refuse(request, earlier) {
    const refusal = (message) => failure(400, message, { type: "invalid_request_error", param: null });
    if (earlier === 5) return failure(529, "Overloaded", { type: "overloaded_error" });
    if ("temperature" in request && "top_p" in request)
      return refusal(
        "`temperature` and `top_p` cannot both be specified for this model. Please use only one.",
      );
    if (request.max_tokens > 32_000) {
      return refusal(
        `max_tokens: ${request.max_tokens} > 32000, which is the maximum allowed number of output tokens for claude-opus-4-1-20250805`,
      );
    }
    if (hasEmptyText(request)) return refusal("messages: text content blocks must be non-empty");
    if (callsIn(request).length > 0 && !request.tools)
      return refusal("Anthropic doesn't support tool calling without `tools=` param specified");
  },
  events: (reply, request) => ['event: ping\ndata: {"type": "ping"}\n\n', ...usualEvents(reply, request)],
};

const gemini = {
  path: "/v1beta/openai",
  models: [{ id: "models/simulated", owned_by: "google" }],
  refuse(request) {
    const refusal = (message) => ({
      status: 400,
      body: [{ error: { code: 400, message, status: "INVALID_ARGUMENT" } }],
    });
    const stranger = strangerIn(request.body, STANDARD_FIELDS);
    if (stranger)
      return refusal(`Invalid JSON payload received. Unknown name "${stranger}": Cannot find field.`);
    if (hasEmptyText(request))
      return refusal("Unable to submit request because it must have a text parameter.");
    const isSigned = ({ tool_calls }) => tool_calls[0].extra_content?.google.thought_signature === "c2lnbmVk";
    if (!request.messages.filter(({ tool_calls }) => tool_calls).every(isSigned))
      return refusal("Function call is missing a thought_signature in functionCall parts.");
  },
  // No index, no id, an ending of "stop", and thinking that shows only in the total.
  events({ text, toolCalls = [] }, request) {
    const tool_calls = toolCalls.map(([name, args], index) => ({
      id: "",
      type: "function",
      function: { name, arguments: JSON.stringify(args) },
      ...(index === 0 && { extra_content: { google: { thought_signature: "c2lnbmVk" } } }),
    }));
    const usage = usageFor(request);
    usage.total_tokens += 100;
    return [{ ...chunk({ role: "assistant", content: text, tool_calls }, "stop"), usage }, DONE];
  },
};

export const PROVIDERS = { vllm, llamacpp, ollama, openai, openrouter, anthropic, gemini };

/** The script of a server with this provider's ways, in front of the model that `think` simulates. */
export function asProvider({ refuse, events }, think) {
  let earlier = 0;
  return (request) =>
    refuseAsAllDo(request) ?? refuse?.(request, earlier++) ?? { events: events(think(request), request) };
}

/** OpenAI, with a model that takes tools only at /responses. */
export function withResponses(think) {
  const chat = asProvider(openai, think);
  return (request) => {
    if (request.input) return respond(request, think);
    if (!request.tools) return chat(request);
    return openAiError(
      "Function tools with reasoning_effort are not supported for simulated in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
      "reasoning_effort",
    );
  };
}

function respond(request, think) {
  const { body, input, tools = [] } = request;
  const stranger = strangerIn(body, "model input tools store include stream max_output_tokens");
  if (stranger) return unsupported(stranger);
  if (body.store !== false || tools.some(({ name, strict }) => !name || strict !== false))
    return openAiError("This would be stored, or its tools would be strict.");
  const firstCall = input.findIndex(({ type }) => type === "function_call");
  if (firstCall >= 0 && input[firstCall - 1].encrypted_content !== "sealed")
    return openAiError(
      "Item of type 'function_call' was provided without its required 'reasoning' item.",
      "input",
    );

  const messages = input.flatMap((item) => {
    if (item.type === "function_call_output")
      return { role: "tool", tool_call_id: item.call_id, content: item.output };
    if (item.type === "function_call") return { role: "assistant", tool_calls: [{ id: item.call_id }] };
    return item.role ? item : [];
  });
  const asked = { ...request, messages, tools: request.tools?.map((tool) => ({ function: tool })) };
  const { text, toolCalls = [] } = think(asked);
  const output = [
    {
      type: "reasoning",
      id: "rs_1",
      summary: [{ type: "summary_text", text: "Answer: a thought" }],
      encrypted_content: body.include?.includes("reasoning.encrypted_content") ? "sealed" : null,
    },
    ...(text ? [{ type: "message", role: "assistant", content: [{ type: "output_text", text }] }] : []),
    ...toolCalls.map(([name, args], index) => ({
      type: "function_call",
      id: `fc_${index}`,
      call_id: `call_${input.length}_${index}`,
      name,
      arguments: JSON.stringify(args),
    })),
  ];
  const usage = { input_tokens: tokensIn(input), output_tokens: 5, total_tokens: tokensIn(input) + 5 };
  const events = [
    { type: "response.created", response: { status: "in_progress", error: null, output: [] } },
    ...output.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { status: "completed", error: null, output, usage } },
  ];
  return refuseAsAllDo(asked) ?? { events };
}
