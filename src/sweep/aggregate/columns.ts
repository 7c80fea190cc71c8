import type { Interval } from "../../stats/evidence.ts";
import type { Group } from "./group.ts";

export type Value = string | number | Interval | null | undefined;

export interface Column {
  name: string;
  of(group: Group): Value;
  /** For a column of figures: how a reader is shown one. */
  shown?(figure: number, group: Group): string;
  isInterval?: boolean;
  /** It tells apart groups that share a `runtime`, so a table for reading needs it only where it varies. */
  isDetail?: boolean;
}

const fixed = (digits: number) => (figure: number) => figure.toFixed(digits);
const short = (figure: number) => String(Number(figure.toPrecision(3)));
/** Rounded down, so that it never crosses 0.05. */
const chance = (p: number) =>
  p < 0.001 ? p.toExponential(0) : (Math.floor(p * 1000 + 1e-9) / 1000).toFixed(3);
/** A bound just above 0 must not print as 0, or it would seem to contradict the verdict. */
const bound = (points: number) =>
  points !== 0 && Math.abs(points) < 0.005 ? points.toPrecision(1) : points.toFixed(2);

/** MAS-PromptBench's twelve, then ours. */
export const COLUMNS: Column[] = [
  { name: "method", of: ({ cell }) => cell.method },
  { name: "task", of: ({ cell }) => cell.task },
  { name: "runtime", of: (group) => group.registry_key },
  { name: "model", of: ({ cell }) => cell.task_model },
  { name: "seeds", of: (group) => group.seeds_present.join(",") },
  { name: "base", of: (group) => group.macro_baseline, shown: fixed(3) },
  { name: "deployed", of: (group) => group.macro_deployed, shown: fixed(3) },
  { name: "delta_pp", of: (group) => group.mean_delta_pp, shown: fixed(2) },
  { name: "std_pp", of: (group) => group.std_delta_pp, shown: fixed(2) },
  { name: "ci95_pp", of: (group) => group.confidence_interval_delta_pp, shown: fixed(2), isInterval: true },
  {
    name: "fallbacks",
    of: (group) => group.fallbacks,
    shown: (n, group) => `${n}/${group.seeds_present.length}`,
  },
  {
    name: "min_p_holm",
    of: ({ per_seed_mcnemar_p_holm: p }) => p && Math.min(...Object.values(p)),
    shown: fixed(3),
  },
  { name: "verdict", of: (group) => group.verdict },
  { name: "p_value", of: (group) => group.p_value, shown: chance },
  { name: "p_holm", of: (group) => group.p_holm, shown: chance },
  { name: "prompts_ci95_pp", of: (group) => group.prompts_ci95_pp, shown: bound, isInterval: true },
  { name: "method_ci95_pp", of: (group) => group.method_ci95_pp, shown: bound, isInterval: true },
  { name: "pp_per_rollout", of: (group) => group.gain_pp_per_rollout, shown: short },
  { name: "pp_per_usd", of: (group) => group.gain_pp_per_usd, shown: short },
  { name: "framework", of: ({ cell }) => cell.framework, isDetail: true },
  { name: "communication", of: ({ cell }) => cell.communication, isDetail: true },
  { name: "team_size", of: ({ cell }) => cell.team_size, shown: String, isDetail: true },
  { name: "variant", of: ({ variant }) => variant ?? "", isDetail: true },
  { name: "status", of: statusOf },
];

export function statusOf({ status, problems }: Group): string {
  return problems ? `${status}: ${problems.join("; ")}` : status;
}

export const LEGEND = [
  "prompts_ci95_pp covers the mean gain of the prompts that these seeds deployed, on new rows. verdict and p_value are of the same test; p_holm allows for the other groups.",
  "method_ci95_pp covers the method's mean gain, with new seeds and on new rows.",
  "ci95_pp is MAS-PromptBench's bootstrap, which is often too narrow. No verdict rests on it.",
];
