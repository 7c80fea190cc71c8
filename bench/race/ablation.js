import { printHead, printRow } from "../table.js";
import { above, COST_TITLES, costsOf, gainsBy, gainText } from "./figures.js";
import { ARMS, cells, inTurn, SEEDS, WITH_AN_EFFECT } from "./grid.js";
import { simulatedJob } from "./simulated-job.js";

/** Each takes one idea out. Heats and the early stop show their worth only in a longer search. */
const CHANGES = [
  ["race 200", { group_size: 1 }],
  ["race 200", { blame: false }],
  ["race 200", { screen_rows: 0 }],
  ["race 200", { max_lesson_chars: 0 }],
  ["race 200", { max_examples: 0 }],
  ["race 200", { max_blocks: 0 }],
  ["race 600", { max_blocks: 0 }],
  ["race 600", { patience: 600 }],
];

export default async function ablation(keep) {
  const run = keep("simulated", simulatedJob);
  const resultsOf = (options) => inTurn(cells(WITH_AN_EFFECT, SEEDS), (cell) => run({ ...cell, ...options }));
  printHead(
    "Method and budget",
    "Setting",
    "Change in gain (95% interval)",
    ...WITH_AN_EFFECT,
    ...COST_TITLES,
  );
  for (const [arm, set] of CHANGES) {
    const changes = above(await resultsOf({ ...ARMS[arm], set }), await resultsOf(ARMS[arm]));
    const inEachWorld = gainsBy(changes, "world", WITH_AN_EFFECT);
    printRow(arm, Object.entries(set)[0].join("="), gainText(changes), ...inEachWorld, ...costsOf(changes));
  }
}
