import { at, groupBy } from "../base/lists.ts";
import type { Message } from "../model/types.ts";
import type { TranscriptMessage } from "../tasks/transcript.ts";
import { communicationMetrics } from "../teams/formats/metrics.ts";
import { withoutSize } from "../teams/generic-roles.ts";
import type { TeamPlan } from "../teams/team.ts";
import type { Agent, Outcome } from "../teams/topology.ts";
import type { TakenTurn } from "./meeting.ts";
import type { RolloutRecord, TurnRecord } from "./record.ts";
import type { Seating } from "./seating.ts";

// What a record keeps of a meeting.

export function transcriptOf(opening: readonly Message[], turns: readonly TakenTurn[]): TranscriptMessage[] {
  return [
    ...opening.map((message) => ({ source: "user", ...message })),
    ...turns.flatMap(({ reply: { agent, role, messages } }) =>
      messages.map((message) => ({ source: agent, team_role: role, ...message })),
    ),
  ];
}

export function minutesOf(
  team: TeamPlan,
  seating: Seating,
  turns: readonly TakenTurn[],
  outcome: Outcome | undefined,
): Pick<RolloutRecord, "turns" | "communication" | "execution_control"> {
  const masked = seating.agents.flatMap((agent) => (agent.masked ? agent.name : []));
  const offered = turns.map(({ reply, tools }) => [reply.agent, tools] as const);
  return {
    turns: turnRecords(seating, turns),
    ...(team.size > 1 && { communication: communicationOf(team, seating, turns, outcome) }),
    ...(masked.length > 0 && {
      execution_control: {
        masked,
        // An agent's first turn is kept: a closing one has no tools.
        tools_of_those_that_ran: Object.fromEntries([...offered, ...offered.toReversed()]),
        allow_zero_model_calls: masked.length === seating.agents.length,
      },
    }),
  };
}

function turnRecords({ deliveries }: Seating, turns: readonly TakenTurn[]): TurnRecord[] {
  const byTurn = groupBy(deliveries, ({ from }) => from);
  return turns.map(({ brief, reply, usage, seconds }) => ({
    agent: reply.agent,
    role: reply.role,
    phase: brief.options.phase ?? null,
    round: brief.options.round ?? null,
    to: [...new Set(byTurn.get(brief)?.map(({ to }) => to))],
    message_count: reply.messages.length,
    usage,
    seconds,
  }));
}

function communicationOf(
  team: TeamPlan,
  { agents, deliveries }: Seating,
  turns: readonly TakenTurn[],
  outcome: Outcome | undefined,
) {
  const ofTeam = turns.flatMap(({ brief, reply }) => (agents.includes(brief.agent) ? reply : []));
  const replies = outcome?.submit === "vote" ? outcome.replies : ofTeam;
  const reporters = replies.flatMap(({ agent, text }) => (text.trim() === "" ? [] : agent));
  const reports = deliveries.flatMap(({ reply, to }) => (reply ? { reply, to } : []));
  const missingRoles = team.topology.answeredBy === "first" ? silentSides(agents, reporters) : [];
  return communicationMetrics(team.format, { replies, deliveries: reports, missingRoles });
}

/** A lead and the rest should both be heard. They go by their kind: `manager` for manager_r8, `worker` for solver_worker. */
function silentSides([lead, ...others]: readonly Agent[], reporters: readonly string[]): string[] {
  const kindOf = (agent: Agent | undefined) => (agent ? at(withoutSize(agent.role.name).split("_"), -1) : []);
  return [
    reporters.some((name) => name === lead?.name) ? [] : kindOf(lead),
    reporters.some((name) => name !== lead?.name) ? [] : kindOf(others.at(-1)),
  ].flat();
}
