import { sum } from "../base/lists.ts";
import type { Row } from "../data/row.ts";
import { CHARS_PER_TOKEN } from "../model/tokens.ts";
import type { Message } from "../model/types.ts";
import { openingMessages, openingText } from "../tasks/task.ts";
import { toolSpec } from "../tasks/tool.ts";
import { promptsOf } from "../teams/bundle.ts";
import { agentsOf } from "../teams/team.ts";
import type { Turn } from "../teams/topology.ts";
import type { Cell } from "./cell.ts";

export interface Load {
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

/**
 * Walks a row through the topology with no model, to size a rollout. Each reply has `replyTokens`, an
 * agent with the task's tools uses them once a turn, and a manager delegates to each worker once.
 */
export async function rehearse(
  { task, team, seedBundle }: Cell,
  row: Row,
  replyTokens: number,
): Promise<Load> {
  const load = { calls: 0, inputTokens: 0, outputTokens: 0 };
  const text = "x".repeat(replyTokens * CHARS_PER_TOKEN);
  const hasDelegated = new Set<string>();

  const turn: Turn = async (agent, messages, { tools = [] } = {}) => {
    const offered = JSON.stringify([...task.tools, ...tools].map(toolSpec));
    const chars = agent.system.length + offered.length + sum(messages.map(({ content }) => content.length));
    const calls = task.tools.length > 0 ? 2 : 1;
    load.calls += calls;
    load.inputTokens += (calls * chars) / CHARS_PER_TOKEN;
    load.outputTokens += calls * replyTokens;

    const added: Message[] = [{ role: "assistant", content: text }];
    for (const tool of hasDelegated.has(agent.name) ? [] : tools) {
      await tool.run({});
      added.push({ role: "tool", tool_call_id: tool.name, content: "" });
    }
    hasDelegated.add(agent.name);
    return { agent: agent.name, role: agent.role.name, text, messages: added, ending: "done" };
  };

  const opening = openingMessages(task, row.input);
  const agents = agentsOf(team, promptsOf(seedBundle), task.contract);
  await team.topology.run({ agents, opening, task: openingText(opening), isFinal: async () => true }, turn);
  return load;
}
