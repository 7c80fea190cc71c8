import { z } from "zod";
import { objectsIn } from "../../base/json.ts";
import { sum } from "../../base/lists.ts";
import { fold } from "../../base/text.ts";
import { isBlank } from "../bare-text.ts";
import type { Edit } from "./playbook.ts";
import { type Brief, LESSON_CHARS, MOST_EDITS } from "./request.ts";

/** Models count characters badly, so a lesson may overrun what was asked. */
const LONGEST_LESSON = 2 * LESSON_CHARS;

/** Numbers as models write them: 2, "L2", "1, 3" or a list of these. */
const Numbers = z
  .unknown()
  .optional()
  .transform((given) => [...new Set(JSON.stringify(given ?? "").match(/\d+/g))].map(Number));

const WrittenEdit = z.object({
  role: z.string().nullish(),
  add: z.string().nullish(),
  remove: Numbers,
  failures: Numbers,
});

/** The edits of a reply, or undefined if it lacks the form. An empty list of edits is a whole answer. */
export function editsIn(reply: string, brief: Brief): Edit[] | undefined {
  const written = objectsIn(reply).findLast(({ edits }) => Array.isArray(edits))?.edits;
  if (!Array.isArray(written)) return undefined;
  const edits = written.flatMap((one) => editOf(one, brief) ?? []).slice(0, MOST_EDITS);
  return edits.length > 0 || written.length === 0 ? edits : undefined;
}

function editOf(written: unknown, { playbook, roles, failures }: Brief): Edit | undefined {
  const { data } = WrittenEdit.safeParse(written);
  if (!data) return undefined;
  const spelling = (name: string) => fold(name).replace(/[\s-]+/g, "_");
  const role = roles.find((name) => roles.length === 1 || spelling(name) === spelling(data.role ?? ""));
  const text = (data.add ?? "").replace(/\s+/g, " ").trim();
  const remove = data.remove
    .flatMap((number) => playbook.lessons[number - 1] ?? [])
    .filter((lesson) => roles.includes(lesson.role));
  const cited = data.failures.flatMap((number) => failures[number - 1] ?? []);
  // A merge need mend nothing. Any other edit that names no failure answers for them all.
  const isMerge = remove.length > 1 && !isBlank(text);
  const meant = cited.length > 0 || isMerge ? cited : failures;

  if (isBlank(text)) return remove.length > 0 ? { remove, failures: meant } : undefined;
  if (role === undefined || text.length > LONGEST_LESSON) return undefined;
  const support = cited.length + sum(remove.map((lesson) => lesson.support));
  return { add: { role, text, support }, remove, failures: meant };
}
