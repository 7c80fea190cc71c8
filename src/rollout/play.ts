import { at } from "../base/lists.ts";
import type { Message } from "../model/types.ts";
import { labelledAnswer, linesOf } from "../tasks/answer-line.ts";
import { openingText } from "../tasks/task.ts";
import type { Reply } from "../tasks/transcript.ts";
import { agentsOf } from "../teams/team.ts";
import { type Tally, vote } from "../teams/vote.ts";
import type { Meeting, Runtime } from "./meeting.ts";
import { askTask, TaskFault } from "./task-fault.ts";

export interface Submission {
  reply: Reply;
  /** Undefined when no reply held one. */
  answer: unknown;
  /** What extraction threw, if it did. */
  unreadable?: string;
  stopReason: string;
  tally?: Tally<unknown>;
}

/** Has the team answer. Nothing here is given the row, so no gold answer can sway what is submitted. */
export async function play(
  { task, team }: Runtime["cell"],
  prompts: Readonly<Record<string, string>>,
  opening: Message[],
  meeting: Meeting,
): Promise<Submission> {
  const agents = agentsOf(team, prompts, task.contract);
  let unreadable: string | undefined;

  // A reply that makes extraction throw is the reply's fault. Leaving its row unscored would flatter the prompts.
  async function answerIn(reply: Reply): Promise<unknown> {
    const workspace = await meeting.workspaceOf(
      agents.find(({ name }) => name === reply.agent) ?? at(agents, 0),
    );
    try {
      return (await askTask("extract", () => task.extract(reply, workspace))) ?? undefined;
    } catch (error) {
      if (!(error instanceof TaskFault)) throw error;
      unreadable ??= error.message;
      return undefined;
    }
  }

  async function isFinal(reply: Reply): Promise<boolean> {
    return labelledAnswer(linesOf(reply.text)) !== undefined && (await answerIn(reply)) !== undefined;
  }

  const { replies, submit, stopReason } = await team.topology
    .run({ agents, opening, task: openingText(opening), isFinal }, meeting.turn)
    .finally(() => meeting.settle());

  const answers: unknown[] = [];
  for (const reply of replies) {
    answers.push(await answerIn(reply));
    if (submit === "first" && answers.at(-1) !== undefined) break;
  }

  const tally =
    submit === "vote" ? await askTask("sameAnswer", () => vote(answers, task.sameAnswer)) : undefined;
  const chosen = Math.max(0, tally?.winner ?? answers.findIndex((answer) => answer !== undefined));
  const reply = at(replies, chosen);
  return { reply, answer: answers[chosen], stopReason: stopReason ?? reply.ending, tally, unreadable };
}
