import { messageOf, SetupError } from "../base/errors.ts";
import { paragraphs } from "../base/text.ts";
import type { Message } from "../model/types.ts";
import { openingText } from "../tasks/task.ts";
import type { Tool } from "../tasks/tool.ts";
import type { Reply } from "../tasks/transcript.ts";
import { agentsOf, byRole, silence, systemPrompt } from "../teams/agents.ts";
import { render } from "../teams/formats/format.ts";
import { FORMATS } from "../teams/formats/index.ts";
import { toolsOf } from "../teams/role-tools.ts";
import type { TeamPlan } from "../teams/team.ts";
import type { Agent, Outcome, Team, Turn, TurnOptions } from "../teams/topology.ts";
import type { Kit } from "./kit.ts";

const MOST_CALLS_PER_TURN = 12;
/** A topology that waits for a word may wait for ever, at the user's cost. */
const MOST_TURNS_PER_AGENT_AND_ROUND = 50;

export type Company = Pick<Kit, "task" | "toolbox"> & { team: TeamPlan };

/** A team's prompts, and the agents that are switched off. */
export interface Lineup {
  prompts: Readonly<Record<string, string>>;
  mask?: readonly string[];
}

/** What an agent is sent in one turn. */
export interface Brief {
  agent: Agent;
  system: string;
  messages: readonly Message[];
  /** Its own tools, given those that come with the row. */
  tools(ofRow: readonly Tool[]): Tool[];
  maxCalls: number;
  options: TurnOptions;
  /** In place of the team's. */
  temperature?: number;
}

class TurnLimit extends Error {}

/** A team on one row. A real meeting and a rehearsal both go through it, so they cannot differ in what is sent. */
export function seat({ task, team, toolbox }: Company, { prompts, mask }: Lineup) {
  const { topology, rounds } = team;
  const agents = agentsOf(team, mask);
  const deliveries: { from: object | undefined; to: string; reply?: Reply }[] = [];
  // A copy of a reply shares its messages. Anything else is of its sender's latest turn.
  const turnOf = new Map<Reply["messages"] | string, Brief>();

  function requireSeated(agent: Agent | undefined): void {
    if (!agent || !agents.includes(agent))
      throw new TypeError("It named an agent that is not one of team.agents");
  }

  function briefOf(agent: Agent, messages: string | readonly Message[], options: TurnOptions): Brief {
    const contract = options.contract === false ? "" : task.contract;
    return {
      agent,
      system: systemPrompt(team, agents, agent, { prompts, contract }),
      messages: typeof messages === "string" ? [{ role: "user", content: messages }] : [...messages],
      tools: (ofRow) => [
        ...toolsOf(agent.role, toolbox, [...toolbox.tools, ...ofRow]),
        ...(options.tools ?? []),
      ],
      maxCalls: options.maxCalls ?? agent.role.maxCalls ?? MOST_CALLS_PER_TURN,
      options,
    };
  }

  function handoff(reply: Reply, to: Agent): string {
    requireSeated(to);
    if (agents.some(({ name, masked }) => masked && name === reply.agent)) return "";
    if (!to.masked)
      deliveries.push({ reply, to: to.name, from: turnOf.get(reply.messages) ?? turnOf.get(reply.agent) });
    return paragraphs(render(FORMATS[team.format], reply), reply.changes);
  }

  function told(from: Agent, to: Agent): void {
    deliveries.push({ from: turnOf.get(from.name), to: to.name });
  }

  async function run(
    opening: Message[],
    speak: (brief: Brief) => Promise<Reply>,
    isFinal: Team["isFinal"],
  ): Promise<Outcome> {
    let turnsLeft = MOST_TURNS_PER_AGENT_AND_ROUND * agents.length * rounds;
    const turn: Turn = async (agent, messages, options = {}) => {
      requireSeated(agent);
      if (turnsLeft-- <= 0) throw new TurnLimit();
      if (agent.masked) return silence(agent);
      const brief = briefOf(agent, messages, options);
      turnOf.set(agent.name, brief);
      const reply = await speak(brief);
      turnOf.set(reply.messages, brief);
      return reply;
    };
    try {
      const outcome = await topology.run(
        { ...byRole(agents, team), opening, task: openingText(opening), rounds, handoff, told, isFinal },
        turn,
      );
      if (
        Array.isArray(outcome?.replies) &&
        outcome.replies.every((reply) => typeof reply?.text === "string")
      )
        return outcome;
      throw new TypeError("It did not return { replies } with what its turns gave");
    } catch (cause) {
      if (cause instanceof TurnLimit) {
        return {
          replies: [],
          stopReason: "turn_limit",
          feedback: "The team went on taking turns, and never finished.",
        };
      }
      if (topology.codeId === undefined || cause instanceof SetupError) throw cause;
      throw new SetupError({
        problem: `The topology ${topology.name} failed: ${messageOf(cause)}.`,
        mend: "Mend its run function. It must cope with any reply, and may return { replies: [] } to give up on a row.",
        cause,
      });
    }
  }

  return { agents, deliveries, briefOf, run };
}

export type Seating = ReturnType<typeof seat>;
