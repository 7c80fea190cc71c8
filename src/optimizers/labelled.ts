import { groupBy, range } from "../base/lists.ts";
import type { Row } from "../data/row.ts";
import type { TaskView } from "../protocol/search.ts";
import type { Demo } from "../teams/demos.ts";

// Train rows with their right answers, as examples for a prompt.

export function labelledDemo(task: TaskView, row: Row): Demo {
  return { input: task.message(row), reply: task.idealReply(row) };
}

/** So that a few examples show as many of the labels as they can. Of rows with one answer, earlier ones come first. */
export function eachAnswerInTurn(task: TaskView, rows: readonly Row[], count: number): Row[] {
  const byReply = [...groupBy(rows, (row) => task.idealReply(row)).values()];
  return range(Math.min(count, rows.length))
    .flatMap((turn) => byReply.flatMap((group) => group[turn] ?? []))
    .slice(0, count);
}
