import { redacted } from "../base/variables.ts";
import {
  type Program,
  ProgramError,
  ProgramFailed,
  ProgramLost,
  type ProgramOutcome,
} from "../frameworks/program.ts";
import type { Message } from "../model/types.ts";
import { withoutHome } from "../tasks/task-fault.ts";
import { toolSpec } from "../tasks/tool.ts";
import type { Reply } from "../tasks/transcript.ts";
import { silence } from "../teams/agents.ts";
import { isActive, type Outcome } from "../teams/topology.ts";
import { turnsOf } from "./call-log.ts";
import type { Meeting, Runtime, TakenTurn } from "./meeting.ts";
import { CallLimit, type Member, ProgramHost } from "./program-host.ts";
import type { Seating } from "./seating.ts";

export interface Try {
  program: Program;
  isLastTry: boolean;
  /** These two are noted as it ends. */
  failure?: ProgramError;
  leftACall?: boolean;
}

/** Has a program answer in the topology's place. Its calls become the meeting's turns. */
export async function visit(
  runtime: Runtime,
  thisTry: Try,
  { seating, meeting, opening }: { seating: Seating; meeting: Meeting; opening: Message[] },
): Promise<Outcome> {
  const { program, isLastTry } = thisTry;
  const members = await membersOf(seating, meeting);
  const [last] = members.slice(-1);
  if (!last) return { replies: [] };
  const gateway = await runtime.programs.gateway();
  const baseUrl = await gateway.url();
  const host = new ProgramHost(runtime, program, meeting, members);
  const { apiKey, revoke } = gateway.admit(host);
  const { task, signal } = runtime.cell;
  const interrupt = () => host.stop.abort(signal.reason);
  // A signal of its own, so that listeners do not pile up on the shared one.
  const own = AbortSignal.any([signal]);
  own.addEventListener("abort", interrupt);
  if (own.aborted) interrupt();

  const [played] = await Promise.allSettled([
    program.play({
      ...{ opening, baseUrl, apiKey, isLastTry, input: meeting.input, contract: task.contract },
      seats: members.map(({ seat }) => seat),
      startClock: host.startClock,
      signal: host.stop.signal,
    }),
  ]);
  revoke();
  own.removeEventListener("abort", interrupt);
  const [hosted] = await Promise.allSettled([host.end()]);
  host.stop.abort();
  const turns = turnsOf(host.calls.filter((call) => call !== undefined));
  meeting.add(turns);
  thisTry.leftACall = host.abandoned.size > 0;

  if (hosted.status === "rejected") {
    if (!(hosted.reason instanceof CallLimit)) throw hosted.reason;
    return { replies: [], stopReason: "call_limit", feedback: hosted.reason.message };
  }
  if (played.status === "rejected") throw causeOf(played.reason, host, apiKey);
  if (host.calls.length === 0)
    meeting.notice(
      "On some rows the program made no call through the gateway, so its cost there is not known.",
    );
  return outcomeOf(played.value, turns, members, last);
}

async function membersOf({ agents, briefOf }: Seating, meeting: Meeting): Promise<Member[]> {
  const members: Member[] = [];
  for (const agent of agents.filter(isActive)) {
    const { system, maxCalls, tools: toolsWith } = briefOf(agent, [], {});
    const tools = toolsWith((await meeting.workspaceOf(agent)).tools ?? []);
    const { name, role, answers } = agent;
    members.push({
      agent,
      tools,
      seat: { name, job: role.job, system, maxCalls, answers, tools: tools.map(toolSpec) },
    });
  }
  return members;
}

function causeOf(error: unknown, host: ProgramHost, apiKey: string): unknown {
  if (!(error instanceof ProgramError)) return error;
  const lines = withoutHome(redacted(error.lastLines, [apiKey]));
  if (error instanceof ProgramLost) return new ProgramLost(error.what, lines);
  return host.refusal ?? new ProgramFailed(error.what, lines);
}

function outcomeOf(
  { replies, stopReason }: ProgramOutcome,
  turns: readonly TakenTurn[],
  members: readonly Member[],
  last: Member,
): Outcome {
  const ofTeam = turns.filter(({ brief }) => members.some(({ agent }) => agent === brief.agent));
  const replyOf = ({ agent, text }: ProgramOutcome["replies"][number]): Reply => {
    const own = ofTeam.findLast(({ reply }) => (agent ?? reply.agent) === reply.agent);
    return { ...(own?.reply ?? silence(last.agent)), text };
  };
  return { replies: replies.map(replyOf), stopReason };
}
