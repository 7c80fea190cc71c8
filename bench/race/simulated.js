import { WORLDS } from "../../test/support/study/worlds.js";
import { printHead, printRow } from "../table.js";
import { above, COST_TITLES, costsOf, countOf, gainsBy, gainText, isBetter, meanOf } from "./figures.js";
import { ARMS, cells, inTurn, SEEDS, SIZES, WITH_AN_EFFECT } from "./grid.js";
import { simulatedJob } from "./simulated-job.js";

/** Each with how many points `race` must be above the other. */
const AIMS = [
  ["race 200", "gepa 600", -1],
  ["race 200", "gepa 600, no early stop", -1],
  ["race 200", "gepa 200", 0],
  ["race 600", "gepa 600", 0],
  ["race 600", "gepa 600, no early stop", 0],
];

export default async function simulated(keep) {
  const run = keep("simulated", simulatedJob);
  const worlds = Object.keys(WORLDS);
  const results = {};
  for (const [arm, options] of Object.entries(ARMS))
    results[arm] = await inTurn(cells(worlds, SEEDS), (cell) => run({ ...cell, ...options }));
  const withAnEffect = (arm) => results[arm].filter(({ world }) => WITH_AN_EFFECT.includes(world));

  printHead("Method and budget", "Gain (95% interval)", "`better`", ...COST_TITLES);
  for (const arm of Object.keys(ARMS)) {
    const jobs = withAnEffect(arm);
    printRow(arm, gainText(jobs), countOf(jobs, isBetter), ...costsOf(jobs));
  }
  console.log();
  printHead("Method and budget", ...worlds, ...SIZES.map((size) => `size ${size}`));
  for (const arm of Object.keys(ARMS))
    printRow(arm, ...gainsBy(results[arm], "world", worlds), ...gainsBy(withAnEffect(arm), "size", SIZES));

  return Object.fromEntries(
    AIMS.map(([arm, other, least]) => {
      const leads = above(withAnEffect(arm), withAnEffect(other));
      return [`${arm} less ${other} is above ${least}: ${gainText(leads)}`, meanOf(leads, "gain") > least];
    }),
  );
}
