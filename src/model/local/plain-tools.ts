import { z } from "zod";
import type { AssistantMessage, ChatRequest, Message, ToolCall, ToolSpec } from "../types.ts";

// Tools travel as plain text, in the tags that most small models were trained on, so any template carries them.

export interface PlainMessage {
  role: "system" | "user" | "assistant";
  content: string;
}

const TAGGED_CALL = /<tool_call>(.*?)(?:<\/tool_call>|$)/gs;
const Call = z.object({
  name: z.string(),
  arguments: z.unknown().optional(),
  parameters: z.unknown().optional(),
});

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

/** Takes the calls out of a reply. What is not a well-formed call of an offered tool stays text. */
export function readReply(text: string, { messages, tools = [] }: ChatRequest): AssistantMessage {
  const calls: ToolCall["function"][] = [];
  const take = (written: string, json: string) => {
    const found = parseCalls(json, tools);
    calls.push(...found);
    return found.length > 0 ? "" : written;
  };
  // Some models leave out the tags.
  const content = take(text, text).replace(TAGGED_CALL, take);
  if (calls.length === 0) return { role: "assistant", content: text };
  return {
    role: "assistant",
    content: content.trim(),
    tool_calls: calls.map((call, index) => ({
      id: `call_${messages.length}_${index}`,
      type: "function",
      function: call,
    })),
  };
}

function parseCalls(json: string, tools: ToolSpec[]): ToolCall["function"][] {
  try {
    const calls = z.array(Call).parse([JSON.parse(json)].flat());
    if (!calls.every((call) => tools.some(({ name }) => name === call.name))) return [];
    return calls.map((call) => {
      const given = call.arguments ?? call.parameters ?? {};
      return { name: call.name, arguments: typeof given === "string" ? given : JSON.stringify(given) };
    });
  } catch {
    return [];
  }
}
