import { at } from "../../base/lists.ts";
import { defineTopology } from "../topology.ts";

export const single = defineTopology({
  summary: "One agent works on the task alone.",
  sizes: { min: 1, max: 1, usual: 1 },
  roles: () => [{ name: "solver", job: "Solve the task." }],
  async run(team, turn) {
    return { replies: [await turn(at(team.agents, 0), team.opening)] };
  },
});
