import { adviceTask, PROMPTS_MATTER, scriptOf } from "./support/advice-world.js";
import { BENCHMARKS, invented, jsonLines } from "./support/benchmarks.ts";
import { bfclFolder, block, LAMP, RIGHT_CALLS } from "./support/bfcl.ts";
import { cells, golden, scriptedTeam, TOPOLOGIES } from "./support/golden.ts";
import { add, sums } from "./support/sums.ts";

const task = sums({ tools: [add] });
const script = scriptedTeam("Answer: 42", ["add", { a: 40, b: 2 }]);

for (const topology of new Set(cells().map((cell) => cell.topology))) {
  golden(topology, { task }, cells({ topologies: [topology] }), script);
}

const oneTeam = cells({ topologies: ["sequential"], sizes: [2], formats: ["freeform"] });
golden("gepa", { task: sums({}, 8), method: "gepa", budget: 8 }, oneTeam, scriptedTeam("Answer: 41"));
golden("mipro", { task: sums({}, 8), method: "mipro", budget: 12 }, oneTeam, script);
for (const [method, set] of [
  ["mapro", { pool_size: 2, contexts: 1, max_rounds: 2 }],
  ["maspo", { minibatch_size: 2, max_depth: 2 }],
  ["mamut_gepa", { minibatch_size: 2, metric_call_limit: 12 }],
  ["hivemind", { coalition_batch: 2, max_cycles: 2 }],
  ["tavo", { train_batch_size: 1, max_rounds: 1 }],
  ["race", { group_size: 2 }],
  ["maspob", { variants: 3, warmup_pulls: 3, max_epochs: 10 }],
]) {
  golden(
    method,
    { task: adviceTask(8), method, set, budget: 30, embeddingModel: "simulated" },
    oneTeam,
    await scriptOf(PROMPTS_MATTER, method),
  );
}

const published = cells({ topologies: TOPOLOGIES.slice(0, 5), formats: ["freeform"] });
const onInvented = (name) => () => ({
  task: name,
  taskOptions: { ...BENCHMARKS[name].options, data: jsonLines(invented(name, 1)) },
});
golden(
  "gpqa",
  onInvented("gpqa"),
  published,
  scriptedTeam("Answer: C", ["calculator", { expression: "4/2" }]),
);
golden(
  "math",
  onInvented("math"),
  published,
  scriptedTeam("\\boxed{\\frac07}", ["calculator", { expression: "0/7" }]),
);
golden(
  "hotpotqa",
  onInvented("hotpotqa"),
  published,
  scriptedTeam("Answer: Port 0", ["wikipedia_search", { query: "Marsh" }]),
);
golden(
  "gsm8k",
  onInvented("gsm8k"),
  cells({ sizes: [2], formats: ["freeform"] }),
  scriptedTeam("Answer: 1000"),
);
golden(
  "bfcl",
  () => ({ task: "bfcl", taskOptions: { data: bfclFolder([LAMP]) } }),
  cells({ formats: ["freeform"] }),
  scriptedTeam(block(RIGHT_CALLS), ["lamp_dim", '{"room": "hall", "level": 3}']),
);
