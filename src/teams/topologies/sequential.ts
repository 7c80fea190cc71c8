import { paragraphs } from "../../base/text.ts";
import type { Reply } from "../../tasks/transcript.ts";
import { genericRoles, TEAM_SIZES } from "../generic-roles.ts";
import type { Topology } from "../topology.ts";

export const sequential: Topology = {
  summary: "Agents work in stages. Each reads the task and all earlier reports, and the last one answers.",
  sizes: TEAM_SIZES,
  roster: (size) => genericRoles(size, ["solver", "verifier", "analyzer", "critic"]),
  async run(team, turn) {
    const replies: Reply[] = [];
    for (const [index, agent] of team.agents.entries()) {
      const isLast = index === team.agents.length - 1;
      const content = paragraphs(
        `You are stage ${index + 1} of ${team.agents.length}. ${isLast ? "Give the final answer." : "Do only your own part."}`,
        `TASK:\n${team.task}`,
        ...replies.map((reply) => `--- PRIOR STAGE: ${reply.agent} ---\n${reply.text}`),
      );
      replies.push(await turn(agent, [{ role: "user", content }]));
    }
    return { replies: replies.slice(-1), submit: "first" };
  },
};
