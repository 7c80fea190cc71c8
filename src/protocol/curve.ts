import { at } from "../base/lists.ts";

const STEP = 10;

/** What a search had reported once `charged` rollouts were spent. */
export interface SearchState {
  charged: number;
  iteration: number;
  bundleSha256: string;
  score: number | null;
}

/**
 * The incumbent at every tenth rollout, and at each report in between. A grid point shows only what
 * was known by then. The first state must be the one at 0.
 */
export function learningCurve(states: readonly SearchState[], charged: number, budget: number) {
  const rows: ReturnType<typeof curveRow>[] = [];
  let grid = 0;
  for (const [index, state] of states.entries()) {
    const previous = at(states, Math.max(0, index - 1));
    const reasons = [
      ...(state.bundleSha256 === previous.bundleSha256 ? [] : ["incumbent_change"]),
      index === 0 ? "initial_state" : index === states.length - 1 ? "final_state" : "native_iteration_end",
    ];
    for (; grid < state.charged; grid += STEP) rows.push(curveRow(previous, grid, ["rollout_grid"]));
    if (grid === state.charged) {
      rows.push(curveRow(state, grid, ["rollout_grid", ...reasons]));
      grid += STEP;
    } else rows.push(curveRow(state, null, reasons));
  }
  for (; grid <= budget; grid += STEP) {
    rows.push(curveRow(at(states, -1), grid, [grid > charged ? "post_stop_carry_forward" : "rollout_grid"]));
  }
  return rows;
}

function curveRow(state: SearchState, grid: number | null, reasons: string[]) {
  return {
    reason: at(reasons, 0),
    reasons,
    rollout_grid: grid,
    charged_rollouts: state.charged,
    staleness: grid === null ? 0 : grid - state.charged,
    post_stop_carried_forward: reasons.includes("post_stop_carry_forward"),
    native_iteration: state.iteration,
    native_observed_score: state.score,
    bundle_hash: state.bundleSha256,
    metadata: {},
  };
}
