import { at, maxBy } from "../base/lists.ts";

export interface Tally<Answer> {
  /** The lowest member of the largest group; of equal groups, the one that holds the lowest member. */
  winner: number | undefined;
  groups: { answer: Answer; members: number[] }[];
}

/** Members with no answer abstain. */
export function vote<Answer>(
  answers: readonly (Answer | undefined)[],
  sameAnswer: (a: Answer, b: Answer) => boolean,
): Tally<Answer> {
  const groups: Tally<Answer>["groups"] = [];
  for (const [member, answer] of answers.entries()) {
    if (answer === undefined) continue;
    const group = groups.find((candidate) => sameAnswer(candidate.answer, answer));
    if (group) group.members.push(member);
    else groups.push({ answer, members: [member] });
  }
  const winner =
    groups.length > 0 ? at(maxBy(groups, ({ members }) => members.length).members, 0) : undefined;
  return { winner, groups };
}
