import { SetupError } from "../../base/errors.ts";
import { mean } from "../../base/lists.ts";
import { totalUsage } from "../../model/usage.ts";
import { tidy } from "../../stats/evidence.ts";
import { comparePaired, reported } from "../../stats/paired.ts";
import { pairRows } from "./pairs.ts";
import { requireSameScoring } from "./same-scoring.ts";
import { type Outcome, readSide, type Side } from "./side.ts";

export type CompareResult = Awaited<ReturnType<typeof compare>>;

/** Whether the rival beats the base on the rows that both scored, and at what price. Each is a run's or a job's folder. */
export async function compare(baseFolder: string, rivalFolder: string) {
  if (typeof baseFolder !== "string" || typeof rivalFolder !== "string")
    throw new SetupError({ problem: "A comparison takes two folders.", mend: "Give the path of each." });
  const [baseSide, rivalSide] = [await readSide(baseFolder), await readSide(rivalFolder)];
  const notices = [baseSide, rivalSide].flatMap(({ folder, isPaused }) =>
    isPaused ? `The run in ${folder} is paused, so some of its rows have no score yet.` : [],
  );
  const notify = (text: string) => void notices.push(text);
  await requireSameScoring(baseSide, rivalSide, notify);
  const { clusters, leftOut } = pairRows(baseSide, rivalSide, notify);
  const pairs = clusters.flat();

  const differences = clusters.map((cluster) => cluster.map((pair) => pair.rival.score - pair.base.score));
  const changed = pairs.filter((pair) => tidy(pair.rival.score - pair.base.score) !== 0);
  const improved = changed.filter((pair) => pair.rival.score > pair.base.score).length;
  const base = sideResult(
    baseSide,
    pairs.map((pair) => pair.base),
  );
  const rival = sideResult(
    rivalSide,
    pairs.map((pair) => pair.rival),
  );
  const ratio = (field: keyof typeof base.per_row) => {
    const [before, after] = [base.per_row[field], rival.per_row[field]];
    return before && after !== null ? tidy(after / before) : null;
  };
  const shown = ({ score, answer }: Outcome) => ({ score, answer });
  return {
    ...reported(comparePaired(differences)),
    n: pairs.length,
    improved,
    worsened: changed.length - improved,
    left_out: leftOut,
    base,
    rival,
    /** The rival's cost over the base's; null where that is unknown or 0. */
    cost_ratio: {
      model_calls: ratio("model_calls"),
      total_tokens: ratio("total_tokens"),
      cost_usd: ratio("cost_usd"),
    },
    changed: changed.map((pair) => ({
      id: pair.id,
      question: pair.base.question,
      base: shown(pair.base),
      rival: shown(pair.rival),
    })),
    notices,
  };
}

function sideResult({ folder, kind, identity, search }: Side, outcomes: readonly Outcome[]) {
  const { task, topology, framework, communication, team_size, task_model } = identity;
  const { model_calls, total_tokens, estimated_calls, cost_usd } = totalUsage(
    outcomes.map(({ usage }) => usage),
  );
  const perRow = (total: number) => Number((total / outcomes.length).toPrecision(10));
  return {
    folder,
    kind,
    cell: { task, topology, framework, communication, team_size, task_model },
    mean: tidy(mean(outcomes.map(({ score }) => score))),
    /** What the team asked for on a paired row, whether or not the cache answered. The judge is no part of it. */
    per_row: {
      model_calls: perRow(model_calls),
      total_tokens: perRow(total_tokens),
      cost_usd: cost_usd === null ? null : perRow(cost_usd),
    },
    /** Calls whose tokens the server did not count. */
    estimated_calls,
    search,
  };
}
