import { z } from "zod";
import { sum } from "../base/lists.ts";
import { CHARS_PER_TOKEN } from "../model/tokens.ts";
import type { Message } from "../model/types.ts";
import { callTool, type ToolLabel, toolSpec } from "../tasks/tool.ts";
import type { Reply } from "../tasks/transcript.ts";
import { MissingRole } from "../teams/agents.ts";
import type { Agent } from "../teams/topology.ts";
import { type Brief, type Company, type Lineup, seat } from "./seating.ts";

export interface Load {
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

/**
 * Walks a row through the topology with no model, and gives the turns that it asks for. An agent uses each
 * tool of a built-in topology once, so a manager delegates to every worker. A user's tools are never run.
 */
export async function rehearse(
  cell: Company,
  lineup: Lineup,
  opening: Message[],
  standIn: (agent: Agent) => string,
): Promise<Brief[]> {
  const briefs: Brief[] = [];

  async function speak(brief: Brief): Promise<Reply> {
    const { agent, options } = brief;
    const tools =
      cell.team.topology.codeId || briefs.some((earlier) => earlier.agent === agent)
        ? []
        : (options.tools ?? []);
    briefs.push(brief);
    const text = options.sampleReply ?? standIn(agent);
    const messages: Message[] = [{ role: "assistant", content: text }];
    for (const { name, parameters } of tools) {
      const args = Object.fromEntries(Object.keys(parameters.shape).map((key) => [key, `<${key}>`]));
      messages.push({
        role: "tool",
        tool_call_id: name,
        content: await callTool(tools, name, JSON.stringify(args)),
      });
    }
    return { agent: agent.name, role: agent.role.name, text, messages, ending: "done" };
  }

  await seat(cell, lineup).run(opening, speak, async () => true);
  return briefs;
}

/** A user's topology may ask for a role only late in a row. Any other failure may be the stand-in replies' fault. */
export async function requireAskedRoles(cell: Company): Promise<void> {
  if (cell.team.topology.codeId === undefined) return;
  await rehearse(cell, { prompts: {} }, [{ role: "user", content: "" }], () => "").catch((error) => {
    if (error instanceof MissingRole) throw error;
  });
}

/** An agent with tools of its own is taken to use them once a turn. */
export function loadOf(
  { system, messages, tools, options }: Brief,
  ofRow: readonly ToolLabel[],
  replyTokens: number,
): Load {
  const offered = tools(ofRow.map((label) => ({ ...label, parameters: z.object({}), run() {} })));
  const chars =
    system.length +
    JSON.stringify(offered.map(toolSpec)).length +
    sum(messages.map(({ content }) => content.length));
  const calls = offered.length > (options.tools?.length ?? 0) ? 2 : 1;
  return { calls, inputTokens: (calls * chars) / CHARS_PER_TOKEN, outputTokens: calls * replyTokens };
}
