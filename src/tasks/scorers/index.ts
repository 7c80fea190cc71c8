import { choose } from "../../base/validate.ts";
import type { TaskDefinition } from "../task.ts";
import type { ScorerChoice } from "./options.ts";

/** The part of a task that says how a reply must look and what it is worth. */
export type Scoring = Omit<
  TaskDefinition,
  "name" | "options" | "load" | "splits" | "prompt" | "message" | "tools" | "open"
>;

export const SCORERS: Record<string, { summary: string }> = {
  exact: { summary: "The answer is the gold text, letter case and outer white space aside." },
};

/** `codeId` changes whenever the same reply could get another score. */
export async function resolveScorer({
  scorer = "exact",
}: ScorerChoice): Promise<{ scoring: Scoring; codeId: string }> {
  choose("scorer", scorer, SCORERS);
  return { scoring: {}, codeId: scorer };
}
