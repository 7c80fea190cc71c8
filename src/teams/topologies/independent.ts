import { REPLICA_SIZES } from "../generic-roles.ts";
import type { Topology } from "../topology.ts";

export const independent: Topology = {
  summary: "Several agents work apart on the same task, and a vote picks the answer.",
  sizes: REPLICA_SIZES,
  roster: (size) => [{ name: "solver", job: "Solve the task on your own.", members: size, answers: true }],
  async run(team, turn) {
    return {
      replies: await Promise.all(team.agents.map((agent) => turn(agent, team.opening))),
      submit: "vote",
    };
  },
};
