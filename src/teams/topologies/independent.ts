import { REPLICA_SIZES } from "../generic-roles.ts";
import { defineTopology } from "../topology.ts";

export const independent = defineTopology({
  summary: "Several agents work apart on the same task, and a vote picks the answer.",
  sizes: REPLICA_SIZES,
  roles: (size) => [{ name: "solver", job: "Solve the task on your own.", members: size }],
  answeredBy: "all",
  async run(team, turn) {
    return {
      replies: await Promise.all(team.agents.map((agent) => turn(agent, team.opening))),
      submit: "vote",
    };
  },
});
