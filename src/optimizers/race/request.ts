import { clip, inTags, paragraphs } from "../../base/text.ts";
import type { Search } from "../../protocol/search.ts";
import { type ScoredRun, transcriptText } from "../evidence.ts";
import { lengthOf, lessonsOf, type Playbook } from "./playbook.ts";

const MOST_CHARS = { prompt: 3000, task: 1500, transcript: 6000, feedback: 1000, solved: 400 };
const MOST_MESSAGES = 24;
export const MOST_EDITS = 3;
export const LESSON_CHARS = 300;

/** What one reflection is shown. */
export interface Brief {
  playbook: Playbook;
  /** Those that it may edit. */
  roles: readonly string[];
  failures: readonly ScoredRun[];
  solved: readonly ScoredRun[];
}

export function editRequest({ seed, task, team }: Search, brief: Brief, mostLessonChars: number): string {
  const { playbook, roles, failures, solved } = brief;
  const isTeam = team.size > 1;

  function roleText(role: string): string {
    const lessons = lessonsOf(playbook, role);
    return paragraphs(
      `## ${role}`,
      inTags("prompt", clip(seed.roles[role] ?? "", MOST_CHARS.prompt)),
      lessons.length > 0 &&
        [
          `Lessons of ${role}, which take ${lengthOf(lessons)} of ${mostLessonChars} characters:`,
          ...lessons.map((lesson) => `L${playbook.lessons.indexOf(lesson) + 1}. ${lesson.text}`),
        ].join("\n"),
    );
  }

  const failureText = ({ row, record, score }: ScoredRun, index: number) =>
    paragraphs(
      `## Failure ${index + 1}`,
      inTags("task", clip(task.message(row), MOST_CHARS.task)),
      inTags("transcript", transcriptOf(record) || clip(record.final_output, MOST_CHARS.transcript)),
      `Score: ${score} of 1. ${clip(record.feedback || record.error || "", MOST_CHARS.feedback)}`,
    );

  const solvedText = ({ row, record }: ScoredRun) =>
    [
      inTags("task", clip(task.message(row), MOST_CHARS.solved)),
      inTags("reply", clip(record.final_output, MOST_CHARS.solved)),
    ].join("\n");

  return paragraphs(
    `You coach ${isTeam ? "a team of model agents" : "a model agent"}, by editing short lessons that are added to ${isTeam ? "each role's" : "its"} prompt.`,
    isTeam && `${team.summary} The roles, in order: ${team.allRoles.join(", ")}.`,
    "# Roles that you may edit",
    ...roles.map(roleText),
    "# Failures",
    ...failures.map(failureText),
    solved.length > 0 && "# Solved tasks, which must stay solved",
    ...solved.map(solvedText),
    "# Your job",
    [
      `Group the failures by their cause, and make one edit for each of up to ${MOST_EDITS} causes, the commonest first.`,
      isTeam && "- Edit the first role that went wrong, not those that only built on its work.",
      `- A lesson is one fact or one way of working, in under ${LESSON_CHARS} characters. It says when it applies.`,
      "- It must serve on other tasks than these, so never quote a task with its answer.",
      "- Remove a lesson that misled. To narrow one, or to merge some that overlap, remove them and add one in their place.",
      `- Do not contradict this rule on the final reply: ${task.contract}`,
    ]
      .filter(Boolean)
      .join("\n"),
    'Reply with JSON alone: {"edits": [{"cause": "<what went wrong>", "failures": [<numbers>], "role": "<name>", "remove": [<lesson numbers, if any>], "add": "<the lesson, if any>"}]}',
  );
}

/** Each message gets its share of the room, so that a slip in the middle of a team is not cut out. */
function transcriptOf({ messages }: ScoredRun["record"]): string {
  const own = messages.filter(({ team_role }) => team_role);
  const half = MOST_MESSAGES / 2;
  const shown = own.length > MOST_MESSAGES ? [...own.slice(0, half), ...own.slice(-half)] : own;
  return transcriptText(shown, Math.floor(MOST_CHARS.transcript / shown.length));
}
