import { sum } from "../base/lists.ts";
import { endingOf, replyOf } from "../frameworks/turn.ts";
import type { IssuedCall } from "../model/gateway/call-register.ts";
import type { Completion, Message } from "../model/types.ts";
import { totalUsage, type Usage } from "../model/usage.ts";
import type { Agent } from "../teams/topology.ts";
import type { TakenTurn } from "./meeting.ts";

/** A model call of a program's. */
export interface LoggedCall {
  agent: Agent;
  /** As they were sent. */
  messages: Message[];
  tools: string[];
  completion: Completion & { usage: Usage };
  /** The tool calls of its reply. */
  issued: IssuedCall[];
  /** The tool call whose result it brought last. */
  follows?: IssuedCall;
  seconds: number;
}

/** A program tells of no turns. A call that brings the results of an agent's tools goes on with that agent's turn. */
export function turnsOf(calls: readonly LoggedCall[]): TakenTurn[] {
  const turns: [LoggedCall, ...LoggedCall[]][] = [];
  for (const call of calls) {
    const isAwaiting = ({ agent, issued }: LoggedCall) =>
      agent === call.agent && issued.some((one) => one === call.follows);
    const open = call.follows && turns.findLast((turn) => isAwaiting(turn.at(-1) ?? turn[0]));
    if (open) open.push(call);
    else turns.push([call]);
  }

  return turns.map((turn) => {
    const [{ agent, messages, tools, completion }] = turn;
    const added = turn.flatMap(({ completion: { message }, issued }): Message[] => [
      message,
      ...issued.flatMap(({ call, result }) =>
        result === undefined ? [] : { role: "tool" as const, tool_call_id: call.id, content: result },
      ),
    ]);
    return {
      brief: { agent, messages: messages.filter(({ role }) => role !== "system"), options: {} },
      reply: replyOf(agent, added, endingOf(turn.at(-1)?.completion ?? completion)),
      tools,
      usage: totalUsage(turn.map((call) => call.completion.usage)),
      seconds: Math.round(1000 * sum(turn.map(({ seconds }) => seconds))) / 1000,
    };
  });
}
