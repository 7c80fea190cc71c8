import { fileURLToPath } from "node:url";
import { printHead, printRow } from "../table.js";
import { COST_TITLES, costsOf, withInterval } from "./figures.js";
import { measure } from "./measure.js";

const PROMPTS = {
  intents: "Classify the request as one of: alarm, flight, music, recipe, traffic or weather.",
  sentiment: "Classify the review as positive or negative.",
};
/** MIPRO at its best for a model that cannot write instructions. */
const SETTINGS = {
  mipro: { max_labeled_demos: 15, max_bootstrapped_demos: 0, propose_instructions: false },
};

const JOBS = ["gepa", "mipro", "race"].flatMap((method) =>
  Object.keys(PROMPTS).map((rows) => ({ rows, method, budget: 200, seed: 0 })),
);

const run = ({ rows, ...job }) =>
  measure({
    task: fileURLToPath(new URL(`../../../shared/data/classify/${rows}.csv`, import.meta.url)),
    ...{ prompt: PROMPTS[rows], splits: "150/50/200", maxTokens: 32, set: SETTINGS[job.method], ...job },
  });

export default async function embedded(keep) {
  printHead("Rows", "Method", "Before", "Gain (95% interval)", ...COST_TITLES, "Minutes");
  for (const job of JOBS) {
    const result = await keep("embedded", run)(job);
    const { rows, method, before, gain, interval, seconds } = result;
    const minutes = (seconds / 60).toFixed(1);
    printRow(
      rows,
      method,
      `${before.toFixed(1)}%`,
      withInterval(gain, interval),
      ...costsOf([result]),
      minutes,
    );
  }
}
