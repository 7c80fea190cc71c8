import { cells, golden, scriptedTeam } from "./support/golden.ts";
import { add, sums } from "./support/sums.ts";

const task = sums({ tools: [add] });
const script = scriptedTeam("Answer: 42", ["add", { a: 40, b: 2 }]);

for (const topology of new Set(cells().map((cell) => cell.topology))) {
  golden(topology, { task }, cells({ topologies: [topology] }), script);
}

const oneTeam = cells({ topologies: ["sequential"], sizes: [2], formats: ["freeform"] });
golden("gepa", { task: sums({}, 8), method: "gepa", budget: 8 }, oneTeam, scriptedTeam("Answer: 41"));
golden("mipro", { task: sums({}, 8), method: "mipro", budget: 12 }, oneTeam, script);
