import { printHead, printRow } from "../table.js";
import { countOf, gainText, isBetter, meanOf, whole } from "./figures.js";
import { ARMS, cells, inTurn, SIZES } from "./grid.js";
import { simulatedJob } from "./simulated-job.js";

const JOBS = 400;
const MOST_FALSE_GAINS = 0.05;

export default async function luck(keep) {
  const run = keep("simulated", simulatedJob);
  const jobs = cells(["no effect"], Math.ceil(JOBS / SIZES.length)).slice(0, JOBS);
  const results = await inTurn(jobs, (cell) => run({ ...cell, ...ARMS["race 200"] }));
  printHead("Deployed new prompts", "`better`", "Gain (95% interval)", "Rollouts");
  printRow(
    countOf(results, ({ deployed }) => deployed),
    countOf(results, isBetter),
    gainText(results),
    whole(meanOf(results, "charged")),
  );
  return { "`better` in at most 5% of the jobs": results.filter(isBetter).length <= MOST_FALSE_GAINS * JOBS };
}
