// Pieces of what servers send, for the scripts of a model server.

export const DONE = "data: [DONE]\n\n";

export const failure = (status, message, more = {}) => ({ status, body: { error: { message, ...more } } });

export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

export const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];

export const tokensIn = (value) => Math.ceil(JSON.stringify(value).length / 4);

export function usageFor({ messages }) {
  const prompt_tokens = tokensIn(messages);
  return { prompt_tokens, completion_tokens: 5, total_tokens: prompt_tokens + 5 };
}

/** A scripted reply as OpenAI streams it: text and arguments in pieces, and usage last if it was asked for. */
export function usualEvents({ text = "", toolCalls = [] }, request) {
  return [
    chunk({ role: "assistant", content: "", refusal: null }),
    ...halves(text).map((content) => chunk({ content })),
    ...toolCalls.flatMap(([name, args], index) => [
      chunk({
        tool_calls: [
          { index, id: `id_${request.messages.length}_${index}`, type: "function", function: { name } },
        ],
      }),
      ...halves(JSON.stringify(args)).map((piece) =>
        chunk({ tool_calls: [{ index, function: { arguments: piece } }] }),
      ),
    ]),
    chunk({}, toolCalls.length > 0 ? "tool_calls" : "stop"),
    ...(request.stream_options?.include_usage ? [{ choices: [], usage: usageFor(request) }] : []),
    DONE,
  ];
}
