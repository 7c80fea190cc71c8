import jStat from "jstat";
import { mean, range, sum } from "../base/lists.ts";
import { ALPHA, type Evidence } from "./evidence.ts";

const GRID_POINTS = 400;
const BISECTIONS = 30;

/** The exact McNemar test, for rows that were each won, lost or tied outright. */
export function signTest(wins: number, losses: number, ties: number): Evidence {
  return {
    pValue: mcnemarP(wins, losses),
    interval: [lowerBound(wins, losses, ties), 0 - lowerBound(losses, wins, ties)],
  };
}

export function mcnemarP(wins: number, losses: number): number {
  return Math.min(1, 2 * Math.min(chanceOfAtLeast(wins, losses), chanceOfAtLeast(losses, wins)));
}

/** The chance that a fair coin gives `wins` or more in `wins + losses` tosses. */
function chanceOfAtLeast(wins: number, losses: number): number {
  const tosses = wins + losses;
  const chanceOf = (lost: number) => Math.exp(jStat.combinationln(tosses, lost) - tosses * Math.LN2);
  return Number(sum(range(losses + 1).map(chanceOf)).toPrecision(9));
}

/**
 * The 2.5% point of P(win) - P(loss) under Dirichlet(wins, losses + 1, ties): the rows seen, and one
 * more loss. Its mass at or below 0 is exactly McNemar's one-sided p, so the two cannot disagree.
 */
function lowerBound(wins: number, losses: number, ties: number): number {
  if (wins === 0) return -betaQuantile(1 - ALPHA / 2, losses + 1, ties);
  // The difference is (share of rows that change) x (2 x share of changes that win - 1).
  const changedShares = range(GRID_POINTS).map((point) =>
    betaQuantile((point + 0.5) / GRID_POINTS, wins + losses + 1, ties),
  );
  const massBelow = (gain: number) =>
    mean(changedShares.map((changed) => jStat.beta.cdf((1 + gain / changed) / 2, wins, losses + 1)));

  let [low, high] = chanceOfAtLeast(wins, losses) < ALPHA / 2 ? [0, 1] : [-1, 0];
  for (let step = 0; step < BISECTIONS; step++) {
    const middle = (low + high) / 2;
    if (massBelow(middle) < ALPHA / 2) low = middle;
    else high = middle;
  }
  return (low + high) / 2;
}

function betaQuantile(p: number, alpha: number, beta: number): number {
  return beta === 0 ? 1 : jStat.beta.inv(p, alpha, beta);
}
