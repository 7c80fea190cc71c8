import {
  Agent,
  type AgentInputItem,
  assistant,
  MaxTurnsExceededError,
  OpenAIChatCompletionsModel,
  Runner,
  tool,
} from "@openai/agents";
import OpenAI from "openai";
import { callsOf, type Message } from "../model/types.ts";
import type { PackageTurn } from "./package-loop.ts";

// By default the SDK uploads every prompt and reply to OpenAI.
const runner = new Runner({ tracingDisabled: true });

/** A turn is one run of one agent, with no handoffs of the SDK's own. */
export async function drive({
  agent,
  system,
  messages,
  tools,
  maxCalls,
  run,
  client,
}: PackageTurn): Promise<void> {
  const speaker = new Agent({
    name: agent.name,
    instructions: system,
    model: new OpenAIChatCompletionsModel(new OpenAI(client), "teamtune"),
    tools: tools.map(({ name, description }) => ({
      ...tool({
        description,
        name: "tool",
        strict: false,
        parameters: { type: "object", properties: {}, required: [], additionalProperties: true },
        execute: (_input, _context, details) => run(details?.toolCall?.callId),
      }),
      // `tool` would turn a hyphen into an underscore.
      name,
    })),
  });
  await runner.run(speaker, itemsOf(messages), { maxTurns: maxCalls }).catch((error) => {
    if (!(error instanceof MaxTurnsExceededError)) throw error;
  });
}

function itemsOf(messages: readonly Message[]): AgentInputItem[] {
  const names = new Map(messages.flatMap(callsOf).map(({ id, function: { name } }) => [id, name]));
  return messages.flatMap((message): AgentInputItem[] => {
    const { role, content } = message;
    if (role === "tool") {
      const callId = message.tool_call_id;
      return [
        {
          type: "function_call_result",
          callId,
          name: names.get(callId) ?? "",
          status: "completed",
          output: content,
        },
      ];
    }
    if (role !== "assistant") return [{ role, content }];
    const calls = callsOf(message).map(({ id, function: called }) => ({
      type: "function_call" as const,
      callId: id,
      ...called,
    }));
    return content === "" && calls.length > 0 ? calls : [assistant(content), ...calls];
  });
}
