import { z } from "zod";
import { at } from "../../base/lists.ts";
import type { Message } from "../../model/types.ts";
import { defineTool } from "../../tasks/tool.ts";
import type { Reply } from "../../tasks/transcript.ts";
import { genericRoles, leadFault, nameAtSize } from "../generic-roles.ts";
import {
  type Agent,
  defineTopology,
  isActive,
  type TopologyDefinition,
  type TurnOptions,
} from "../topology.ts";

const STOP_WORD = "TERMINATE";
/** The word counts on a line of its own or at the very end, not where a reply merely mentions it. */
export const STOP_MARK = /^[ \t*_`]{0,8}TERMINATE[ \t*_`.]{0,8}$|(?<=\s)TERMINATE\.?$(?![\s\S])/gm;

const Instructions = z.object({ instructions: z.string().describe("What the worker should do.") });

export const centralized = defineTopology({
  summary: "A manager delegates to workers in one shared conversation, and gives the answer.",
  answeredBy: "first",

  roles(size) {
    const workers = genericRoles(size - 1, ["solver", "analyzer", "verifier"]);
    return [
      {
        name: nameAtSize("manager", size),
        job: "Plan the work, delegate it, check the reports, and give the final answer.",
      },
      ...workers.map((role) => ({ ...role, name: `${role.name}_worker` })),
    ];
  },

  rolesFault: (roles) => leadFault("manager", roles),
  notes: managerNotes("Delegate by calling a delegate_to tool, never in prose."),

  async run(team, turn) {
    const manager = at(team.agents, 0);
    const shared: Message[] = [...team.opening];
    // Newest first, so the manager's last word is submitted if it holds an answer.
    const replies: Reply[] = [];
    const delegated = new Set<Agent>();
    const tools = team.agents
      .slice(1)
      .filter(isActive)
      .map((worker) =>
        delegateTool(worker, () => {
          delegated.add(worker);
          team.told(manager, worker);
        }),
      );
    let callsLeft = mostSteps(team.agents.length);

    async function speak(agent: Agent, options?: TurnOptions) {
      // Some servers continue a final assistant message instead of answering it.
      if (shared.at(-1)?.role === "assistant") shared.push({ role: "user", content: cueFor(agent, manager) });
      const reply = await turn(agent, shared, options);
      shared.push(...(agent === manager ? reply.messages : withText(reply, team.handoff(reply, manager))));
      replies.unshift({ ...reply, text: reply.text.replace(STOP_MARK, "").trim() });
      callsLeft -= reply.messages.filter(({ role }) => role === "assistant").length;
      return reply;
    }

    let reminded = false;
    while (callsLeft > 0) {
      const reply = await speak(manager, { tools, maxCalls: 1, closingCall: false });
      if (reply.text.search(STOP_MARK) >= 0) return { replies };
      const idle = !reply.messages.some(({ role }) => role === "tool");
      if (idle && (reminded || (await team.isFinal(reply)))) return { replies, stopReason: "manager_idle" };
      reminded = idle;
      for (const worker of delegated) await speak(worker);
      delegated.clear();
    }
    await speak(manager, { maxCalls: 0 });
    return { replies, stopReason: "max_turns" };
  },
});

/** Enough for the manager to reach every worker twice. */
export function mostSteps(agents: number): number {
  return 4 * agents + 2;
}

export function managerNotes(howToDelegate: string): TopologyDefinition["notes"] {
  const names = (agents: Agent[]) => agents.map(({ name }) => name).join(", ");
  return (agent, [manager, ...workers]) => {
    if (agent !== manager) return undefined;
    const [present, absent] = [workers.filter(isActive), workers.filter(({ masked }) => masked)];
    return [
      present.length > 0
        ? `${howToDelegate} Your workers (${present.length}): ${names(present)}.`
        : "You have no workers.",
      ...(absent.length > 0 ? [`Absent, so do their work yourself: ${names(absent)}.`] : []),
      `After your final answer, write ${STOP_WORD} on a line of its own.`,
    ].join("\n");
  };
}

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

/** A worker's tool traffic is shared in every format, so that a format changes nothing but the report. */
function withText({ messages, text }: Reply, content: string): Message[] {
  const report = messages.findLast((message) => message.role === "assistant" && message.content === text);
  return messages.map((message) => (message === report ? { ...message, content } : message));
}

function cueFor(agent: Agent, manager: Agent): string {
  if (agent !== manager) return `${agent.name}, follow the manager's instructions for you.`;
  return `Manager, delegate the next step, or give the final answer in full and then ${STOP_WORD}.`;
}
