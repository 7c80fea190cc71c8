import { at } from "../../base/lists.ts";
import type { Row } from "../../data/row.ts";
import type { Search } from "../../protocol/search.ts";
import type { RolloutRecord } from "../../rollout/record.ts";
import type { Demo } from "../../teams/demos.ts";
import { eachAnswerInTurn, labelledDemo } from "../labelled.ts";
import { roleView } from "../role-view.ts";
import type { MiproSettings } from "./settings.ts";

/** The demos that a set gives to a role. */
export type DemoSet = (role: string) => Demo[];

interface Success {
  row: Row;
  record: RolloutRecord;
}

/** The one set that walks the train rows in their own order, with a full quota. */
const UNSHUFFLED_SET = 2;

/** Set 0 is empty. Each other set holds the team's own successes, then labelled rows. */
export async function buildDemoSets(search: Search, settings: MiproSettings): Promise<DemoSet[]> {
  const { train, team, random } = search;
  const most = settings.max_bootstrapped_demos;
  const sets: DemoSet[] = [() => []];
  for (let set = 1; set < settings.num_candidates; set++) {
    const rows = set === UNSHUFFLED_SET ? train : random.shuffle(train);
    const quota = set === UNSHUFFLED_SET || most === 0 ? most : random.int(1, most);
    const successes = await walk(search, rows, quota, settings.metric_threshold ?? 0);
    const unused = train.filter((row) => !successes.some((success) => success.row === row));
    const labelled = labelledDemos(search, unused, settings.max_labeled_demos);
    sets.push((role) => [
      ...successes.flatMap((success) => bootstrappedDemo(search, role, success, settings.demo_format)),
      // A right answer is no example for a role whose job is not to answer.
      ...(team.answeringRoles.includes(role) ? labelled : []),
    ]);
  }
  return sets;
}

/** Runs the seed prompts on row after row until `quota` succeed. No wave is wider than what is still needed. */
async function walk(
  search: Search,
  rows: readonly Row[],
  quota: number,
  threshold: number,
): Promise<Success[]> {
  const successes: Success[] = [];
  for (let next = 0; successes.length < quota && next < rows.length && search.budget.remaining > 0; ) {
    const wave = rows.slice(next, next + quota - successes.length);
    for (const [index, record] of (await search.run(search.seed, wave)).entries()) {
      if (record.score && record.score >= threshold) successes.push({ row: at(wave, index), record });
    }
    next += wave.length;
  }
  return successes;
}

function bootstrappedDemo(
  search: Search,
  role: string,
  { row, record }: Success,
  format: "text" | "json",
): Demo[] {
  if (format === "json") {
    const { task_instance, outputs } = roleView(search, role, row, record);
    return [{ task_instance, ...outputs, augmented: true }];
  }
  const said = record.messages.filter(
    (message) => message.team_role === role && message.role === "assistant",
  );
  // Of members that voted, only the winner is known to be right.
  const reply =
    record.winner === null ? said.findLast(({ content }) => content)?.content : record.final_output;
  return reply ? [{ input: search.task.message(row), reply }] : [];
}

function labelledDemos({ task, random }: Search, rows: readonly Row[], count: number): Demo[] {
  if (count === 0) return [];
  const chosen = eachAnswerInTurn(task, random.shuffle(rows), count);
  return random.shuffle(chosen).map((row) => labelledDemo(task, row));
}
