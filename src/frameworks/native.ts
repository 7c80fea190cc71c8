import type { Message } from "../model/types.ts";
import { callTool, toolSpec } from "../tasks/tool.ts";
import type { Reply } from "../tasks/transcript.ts";
import type { Framework } from "./framework.ts";

const CLOSING_REQUEST = "You have no more steps. Give your final reply now, from what you have.";

/** Calls the model and runs its tools until it replies with no tool call. */
export const native: Framework = async ({
  agent,
  system,
  messages,
  tools,
  maxCalls,
  closingCall,
  complete,
}) => {
  const added: Message[] = [];
  const history = (): Message[] => [{ role: "system", content: system }, ...messages, ...added];
  const specs = tools.map(toolSpec);
  const finish = (ending: Reply["ending"]): Reply => ({
    agent: agent.name,
    role: agent.role.name,
    text: added.findLast(({ role, content }) => role === "assistant" && content !== "")?.content ?? "",
    messages: added,
    ending,
  });

  for (let call = 0; call < maxCalls; call++) {
    const { message, finishReason } = await complete(history(), specs);
    added.push(message);
    if (!message.tool_calls) return finish(finishReason === "length" ? "cut_off" : "done");
    for (const { id, function: called } of message.tool_calls) {
      added.push({
        role: "tool",
        tool_call_id: id,
        content: await callTool(tools, called.name, called.arguments),
      });
    }
  }
  if (!closingCall) return finish("done");

  added.push({ role: "user", content: CLOSING_REQUEST });
  const { tool_calls: _, ...closing } = (await complete(history(), [])).message;
  added.push(closing);
  return finish("call_limit");
};
