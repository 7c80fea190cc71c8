import { sum } from "../../base/lists.ts";
import { fold, paragraphs } from "../../base/text.ts";
import type { Row } from "../../data/row.ts";
import type { Search, TaskView } from "../../protocol/search.ts";
import type { Bundle } from "../../teams/bundle.ts";
import { withDemos } from "../../teams/demos.ts";
import type { ScoredRun } from "../evidence.ts";
import { labelledDemo } from "../labelled.ts";

export interface Lesson {
  role: string;
  text: string;
  /** How many failures it was written for, with those of the lessons that it replaced. */
  support: number;
}

/** All that a candidate adds to the seed prompts, whose own words stay as they are. */
export interface Playbook {
  lessons: readonly Lesson[];
  examples: readonly Row[];
}

export interface Edit {
  add?: Lesson;
  remove: readonly Lesson[];
  /** The failures that it should mend. */
  failures: readonly ScoredRun[];
}

export const lessonsOf = ({ lessons }: Playbook, role: string) => lessons.filter((one) => one.role === role);
export const lengthOf = (lessons: readonly Lesson[]) => sum(lessons.map(({ text }) => text.length));
export const keyOf = ({ role, text }: Lesson) => `${role} ${fold(text)}`;

/**
 * Where a role's lessons outgrow `mostChars`, those with the least support go, the oldest first. The new ones go
 * last of all, or a full playbook could never learn.
 */
export function edited(playbook: Playbook, edits: readonly Edit[], mostChars: number): Playbook {
  const fitting = edits.filter(({ add }) => (add?.text.length ?? 0) <= mostChars);
  const removed = new Set(fitting.flatMap(({ remove }) => remove.map(keyOf)));
  const old = playbook.lessons.filter((lesson) => !removed.has(keyOf(lesson)));
  const added = fitting.flatMap(({ add }) => add ?? []);
  const kept = new Map<string, Lesson>();
  for (const lesson of [...old, ...added]) if (!kept.has(keyOf(lesson))) kept.set(keyOf(lesson), lesson);
  for (const weakest of [old, added].flatMap((lessons) =>
    lessons.toSorted((a, b) => a.support - b.support),
  )) {
    const ofItsRole = [...kept.values()].filter(({ role }) => role === weakest.role);
    if (lengthOf(ofItsRole) > mostChars) kept.delete(keyOf(weakest));
  }
  return { ...playbook, lessons: [...kept.values()] };
}

export function withExamples(task: TaskView, prompt: string, rows: readonly Row[]): string {
  const demos = rows.map((row) => labelledDemo(task, row));
  return withDemos(prompt, demos);
}

export function bundleOf({ seed, task, team }: Search, playbook: Playbook): Bundle {
  function promptOf(role: string, seedPrompt: string): string {
    const lessons = lessonsOf(playbook, role).map(({ text }) => `- ${text}`);
    const prompt = paragraphs(seedPrompt, lessons.length > 0 && ["### Lessons", ...lessons].join("\n"));
    // A right answer is no example for a role whose job is not to answer.
    if (playbook.examples.length === 0 || !team.answeringRoles.includes(role)) return prompt;
    return withExamples(task, prompt, playbook.examples);
  }
  const roles = Object.entries(seed.roles).map(([role, prompt]) => [role, promptOf(role, prompt)]);
  return { ...seed, roles: Object.fromEntries(roles) };
}
