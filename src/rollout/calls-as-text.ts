import { paragraphs } from "../base/text.ts";
import type { Completion } from "../model/types.ts";
import type { Workspace } from "../tasks/task.ts";
import { askTask } from "../tasks/task-fault.ts";
import { sendableName, type ToolLabel } from "../tasks/tool.ts";

/** Turns calls that are an answer into text, which every framework, format, handoff and vote can carry. */
export async function withCallsAsText(
  completion: Completion,
  offered: readonly ToolLabel[],
  workspace: Workspace,
): Promise<Completion> {
  if (!workspace.callsAsText) return completion;
  const { tool_calls = [], ...message } = completion.message;
  const ofRow: readonly ToolLabel[] = workspace.tools ?? [];
  const ofTeam = offered.filter((tool) => !ofRow.includes(tool));
  // A name that no tool has is a wrong answer, unless the agent may have meant one of its team's tools.
  const isAnswer = (name: string) =>
    !ofTeam.some((tool) => tool.name === name) &&
    (ofTeam.length === 0 || ofRow.some((tool) => tool.name === sendableName(name)));
  const calls = tool_calls.map((call) => call.function);
  if (!calls.some(({ name }) => isAnswer(name))) return completion;
  const answers = calls.filter(({ name }) => !ofTeam.some((tool) => tool.name === name));
  const text = await askTask("callsAsText", () => workspace.callsAsText?.(answers));
  return { ...completion, message: { ...message, content: paragraphs(message.content, text) } };
}
