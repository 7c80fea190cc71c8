import type { ChatRequest, Message } from "../types.ts";

// Tools travel as plain text, in the tags that most small models were trained on, so any template carries them.

export interface PlainMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

export function plainMessages({ messages, tools = [] }: ChatRequest): PlainMessage[] {
  const plain = messages.map(plainMessage);
  if (tools.length === 0) return plain;
  const guide = [
    "You can call these tools:",
    ...tools.map(({ name, description, parameters }) => JSON.stringify({ name, description, parameters })),
    'To call one, reply with <tool_call>{"name": "<tool name>", "arguments": {<arguments>}}</tool_call>',
  ].join("\n");
  return plain.toSpliced(plain[0]?.role === "system" ? 1 : 0, 0, { role: "system", content: guide });
}

function plainMessage(message: Message): PlainMessage {
  if (message.role === "tool") {
    return { role: "user", content: `<tool_response>\n${message.content}\n</tool_response>` };
  }
  if (message.role !== "assistant") return message;
  const calls = (message.tool_calls ?? []).map(
    ({ function: call }) =>
      `<tool_call>{"name": ${JSON.stringify(call.name)}, "arguments": ${call.arguments}}</tool_call>`,
  );
  return { role: "assistant", content: [message.content, ...calls].filter(Boolean).join("\n") };
}
