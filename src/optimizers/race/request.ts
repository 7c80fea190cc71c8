import { clip, inTags, paragraphs } from "../../base/text.ts";
import type { Search } from "../../protocol/search.ts";
import { type ScoredRun, transcriptText } from "../evidence.ts";
import { lengthOf, lessonsOf, type Playbook } from "./playbook.ts";

const MOST_CHARS = { prompt: 3000, task: 1500, transcript: 6000, reply: 1500, feedback: 1000, solved: 400 };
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
          ...lessons.map((lesson) => `${playbook.lessons.indexOf(lesson) + 1}. ${lesson.text}`),
        ].join("\n"),
    );
  }

  const failureText = ({ row, record, score }: ScoredRun, index: number) =>
    paragraphs(
      `## Failure ${index + 1}`,
      inTags("task", clip(task.message(row), MOST_CHARS.task)),
      inTags("transcript", transcriptOf(record)),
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
      isTeam &&
        "- Of the roles that you may edit, choose the first that went wrong, not one that only built on its work.",
      `- A lesson is one fact or one way of working, in under ${LESSON_CHARS} characters. It says when it applies.`,
      "- It must serve on other tasks than these, so never quote a task with its answer.",
      "- Remove a lesson that misled. To narrow one, or to merge some that overlap, remove them and add one in their place.",
      "- A role whose lessons are full loses its weakest to make room, so merge or remove some yourself.",
      `- Do not contradict this rule: ${task.contract}`,
    ]
      .filter(Boolean)
      .join("\n"),
    'Reply with JSON alone: {"edits": [{"cause": "<what went wrong>", "failures": [<numbers>], "role": "<name>", "remove": [<lesson numbers, if any>], "add": "<the lesson, if any>"}]}',
  );
}

/** Every agent's last message is shown, and each gets its share of the room, so that a slip in the middle of a team can be seen. */
function transcriptOf({ messages, final_output }: ScoredRun["record"]): string {
  const own = messages.filter(({ team_role }) => team_role);
  const lastWords = new Map(own.map((message) => [message.source, message])).values();
  const chosen = new Set(lastWords);
  for (const message of own) if (chosen.size < MOST_MESSAGES) chosen.add(message);
  const shown = own.filter((message) => chosen.has(message));
  const text = transcriptText(shown, Math.floor(MOST_CHARS.transcript / shown.length));
  return paragraphs(
    text,
    shown.length < own.length && `[${own.length - shown.length} of the later messages are left out]`,
    !text.includes(final_output) && `The final reply: ${clip(final_output, MOST_CHARS.reply)}`,
  );
}
