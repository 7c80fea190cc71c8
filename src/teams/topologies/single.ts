import { at } from "../../base/lists.ts";
import type { Topology } from "../topology.ts";

export const single: Topology = {
  summary: "One agent works on the task alone.",
  sizes: { min: 1, max: 1, usual: 1 },
  roster: () => [{ name: "solver", job: "Solve the task.", answers: true }],
  async run(team, turn) {
    return { replies: [await turn(at(team.agents, 0), team.opening)], submit: "first" };
  },
};
