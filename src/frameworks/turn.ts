import type { Completion, Message, ToolCall, ToolSpec } from "../model/types.ts";
import type { Usage } from "../model/usage.ts";
import { callTool, type Tool, toolSpec } from "../tasks/tool.ts";
import type { Reply } from "../tasks/transcript.ts";
import type { Agent } from "../teams/topology.ts";

const CLOSING_REQUEST = "You have no more steps. Give your final reply now, from what you have.";

type Completed = Completion & { usage: Usage };

/** One agent's turn, with all that it may use. */
export interface TurnRequest {
  agent: Agent;
  system: string;
  messages: readonly Message[];
  tools: readonly Tool[];
  maxCalls: number;
  closingCall: boolean;
  /** The only way to the model. It adds the seed and the decoding, and counts the usage. */
  complete(messages: Message[], tools: ToolSpec[]): Promise<Completed>;
}

export interface LoopRequest extends Pick<TurnRequest, "agent" | "system" | "messages" | "maxCalls"> {
  tools: ToolSpec[];
  /** Sends a whole conversation, with the tools. */
  ask(messages: Message[]): Promise<Completed>;
  run(call: ToolCall): Promise<string>;
}

/** Calls the model and runs its tools, until it replies with no tool call or has been called `maxCalls` times. */
export type Loop = (request: LoopRequest) => Promise<void>;

/** What a turn gives is noted here, and ended here, so it is the same whatever drives the loop. */
export async function takeTurn(loop: Loop, request: TurnRequest): Promise<Reply> {
  const { agent, system, messages, tools, maxCalls, closingCall, complete } = request;
  const specs = tools.map(toolSpec);
  const added: Message[] = [];
  let last: Completion | undefined;

  if (maxCalls > 0) {
    await loop({
      ...{ agent, system, messages, maxCalls, tools: specs },
      async ask(history) {
        const completion = await complete(history, specs);
        added.push(completion.message);
        last = completion;
        return completion;
      },
      async run({ id, function: called }) {
        const content = await callTool(tools, called.name, called.arguments);
        added.push({ role: "tool", tool_call_id: id, content });
        return content;
      },
    });
  }
  if (last && !last.message.tool_calls) return replyOf(agent, added, endingOf(last));
  if (!closingCall) return replyOf(agent, added, "done");

  added.push({ role: "user", content: CLOSING_REQUEST });
  const history: Message[] = [{ role: "system", content: system }, ...messages, ...added];
  const { tool_calls: _, ...closing } = (await complete(history, [])).message;
  return replyOf(agent, [...added, closing], "call_limit");
}

export function endingOf({ finishReason }: Completion): Reply["ending"] {
  return finishReason === "length" ? "cut_off" : "done";
}

export function replyOf(agent: Agent, messages: Message[], ending: Reply["ending"]): Reply {
  const text =
    messages.findLast(({ role, content }) => role === "assistant" && content !== "")?.content ?? "";
  return { agent: agent.name, role: agent.role.name, text, messages, ending };
}
