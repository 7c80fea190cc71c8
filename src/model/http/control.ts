import { type ChatRequest, callsOf, type Message } from "../types.ts";

const HARMLESS_TEXT = "Reply with the word OK.";
const USUAL_NAME = /^[\w-]{1,64}$/;

/**
 * The same request with all that a row or a model wrote taken out. Its settings, tools and order of roles
 * stay, so a server that refuses it too would refuse every row.
 */
export function controlFor(request: ChatRequest): ChatRequest {
  return { ...request, messages: request.messages.map(blanked) };
}

function blanked(message: Message): Message {
  const content = message.content && HARMLESS_TEXT;
  const tool_calls = callsOf(message).map((call) => ({
    ...call,
    function: { name: USUAL_NAME.test(call.function.name) ? call.function.name : "tool", arguments: "{}" },
  }));
  return { ...message, content, ...(tool_calls.length > 0 && { tool_calls }) };
}
