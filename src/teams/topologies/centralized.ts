import { z } from "zod";
import { at } from "../../base/lists.ts";
import type { Message } from "../../model/types.ts";
import { defineTool } from "../../tasks/tool.ts";
import type { Reply } from "../../tasks/transcript.ts";
import { genericRoles, TEAM_SIZES } from "../generic-roles.ts";
import type { Agent, Topology, TurnOptions } from "../topology.ts";

const STOP_WORD = "TERMINATE";
/** The word counts on a line of its own or at the very end, not where a reply merely mentions it. */
const STOP_MARK = /^[ \t*_`]{0,8}TERMINATE[ \t*_`.]{0,8}$|(?<=\s)TERMINATE\.?$(?![\s\S])/gm;

const Instructions = z.object({ instructions: z.string().describe("What the worker should do.") });

export const centralized: Topology = {
  summary: "A manager delegates to workers in one shared conversation, and gives the answer.",
  sizes: TEAM_SIZES,

  roster(size) {
    const workers = genericRoles(size - 1, ["solver", "analyzer", "verifier"]).map((role) => ({
      ...role,
      name: `${role.name}_worker`,
    }));
    const manager = {
      name: size > TEAM_SIZES.usual ? `manager_r${size}` : "manager",
      job: "Plan the work, delegate it, check the reports, and give the final answer.",
      answers: true,
      notes: [
        `Delegate by calling a delegate_to tool, never in prose. Your workers (${workers.length}): ${workers.map(({ name }) => name).join(", ")}.`,
        `After your final answer, write ${STOP_WORD} on a line of its own.`,
      ].join("\n"),
    };
    return [manager, ...workers];
  },

  async run(team, turn) {
    const manager = at(team.agents, 0);
    const shared: Message[] = [...team.opening];
    // Newest first, so the manager's last word is submitted if it holds an answer.
    const replies: Reply[] = [];
    const delegated = new Set<Agent>();
    const tools = team.agents.slice(1).map((worker) => delegateTool(worker, () => delegated.add(worker)));
    // Enough for the manager to reach every worker twice.
    let callsLeft = 4 * team.agents.length + 2;

    async function speak(agent: Agent, options?: TurnOptions) {
      // Some servers continue a final assistant message instead of answering it.
      if (shared.at(-1)?.role === "assistant") shared.push({ role: "user", content: cueFor(agent, manager) });
      const reply = await turn(agent, [...shared], options);
      shared.push(...reply.messages);
      replies.unshift({ ...reply, text: reply.text.replace(STOP_MARK, "").trim() });
      callsLeft -= reply.messages.filter(({ role }) => role === "assistant").length;
      return reply;
    }

    let reminded = false;
    while (callsLeft > 0) {
      const reply = await speak(manager, { tools, maxCalls: 1, closingCall: false });
      if (reply.text.search(STOP_MARK) >= 0) return { replies, submit: "first" };
      const idle = !reply.messages.some(({ role }) => role === "tool");
      if (idle && (reminded || (await team.isFinal(reply))))
        return { replies, submit: "first", stopReason: "manager_idle" };
      reminded = idle;
      for (const worker of delegated) await speak(worker);
      delegated.clear();
    }
    await speak(manager, { maxCalls: 0 });
    return { replies, submit: "first", stopReason: "max_turns" };
  },
};

function delegateTool(worker: Agent, onCall: () => void) {
  return defineTool({
    name: `delegate_to_${worker.name}`,
    description: `Gives the next step to this worker. Its job: ${worker.role.job}`,
    parameters: Instructions,
    run({ instructions }) {
      onCall();
      return `Instructions for ${worker.name}: ${instructions}`;
    },
  });
}

function cueFor(agent: Agent, manager: Agent): string {
  if (agent !== manager) return `${agent.name}, follow the manager's instructions for you.`;
  return `Manager, delegate the next step, or give the final answer in full and then ${STOP_WORD}.`;
}
