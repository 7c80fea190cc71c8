import { clip } from "../../base/text.ts";
import type { Score, TaskDefinition } from "../task.ts";
import type { Reply } from "../transcript.ts";

/** The part of a task that says how a reply must look and what it is worth. A data file's cells are text. */
export type Scoring<Answer = unknown> = Pick<
  TaskDefinition<string, string, Answer>,
  "contract" | "extract" | "sameAnswer" | "score" | "usesJudge" | "goldFault" | "idealReply"
>;

export const RIGHT: Score = { score: 1, feedback: "The answer is right." };

const MOST_SHOWN_CHARS = 300;

/** A text as feedback quotes it. */
export function shown(text: string): string {
  return `"${clip(text, MOST_SHOWN_CHARS)}"`;
}

export function wrong(given: string, gold: string): Score {
  return { score: 0, feedback: `The answer ${shown(given)} is wrong. The right answer is "${gold}".` };
}

export function wholeReply({ text }: Reply): string | undefined {
  return text.trim() || undefined;
}
