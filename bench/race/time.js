import { startSlowModel } from "../slow-model.js";
import { printHead, printRow } from "../table.js";
import { meanOf, whole } from "./figures.js";
import { ARMS, cells, WITH_AN_EFFECT } from "./grid.js";
import { simulatedJob } from "./simulated-job.js";

const REPLY_MS = 500;
const MOST_OF_GEPAS_TIME = 1 / 3;

export default async function time(keep) {
  const run = keep("time", (job) => simulatedJob(job, (script) => startSlowModel(script, REPLY_MS)));
  // Each world has another seed, so that teams of both kinds take part.
  const jobs = cells(WITH_AN_EFFECT, WITH_AN_EFFECT.length).filter(
    ({ world, seed }) => world === WITH_AN_EFFECT[seed],
  );
  const seconds = {};
  printHead("Method and budget", "Rollouts", "Search, seconds", "Whole job, seconds");
  for (const [arm, options] of Object.entries(ARMS)) {
    // Jobs mostly wait, and each has a server of its own, so they can run at once.
    const results = await Promise.all(jobs.map((cell) => run({ ...cell, ...options, concurrency: 32 })));
    seconds[arm] = meanOf(results, "seconds");
    printRow(arm, ...["charged", "searchSeconds", "seconds"].map((field) => whole(meanOf(results, field))));
  }
  return Object.fromEntries(
    ["gepa 600", "gepa 600, no early stop"].map((arm) => {
      const ratio = seconds["race 200"] / seconds[arm];
      return [
        `race 200 takes a third of the time of ${arm}: ${ratio.toFixed(2)}`,
        ratio <= MOST_OF_GEPAS_TIME,
      ];
    }),
  );
}
