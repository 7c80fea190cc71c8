import { paragraphs } from "../../base/text.ts";
import type { Reply } from "../../tasks/transcript.ts";
import { defineTopology, isActive } from "../topology.ts";

export const sequential = defineTopology({
  summary: "Agents work in stages. Each reads the task and all earlier reports, and the last one answers.",
  async run(team, turn) {
    const last = team.agents.findLast(isActive);
    const reports: Reply[] = [];
    // Newest first, so an earlier stage's answer is only a fallback.
    const replies: Reply[] = [];
    for (const [index, agent] of team.agents.entries()) {
      const reply = await turn(
        agent,
        paragraphs(
          stageBrief(index, team.agents.length, agent === last, team.task),
          ...reports.map((report) => `--- PRIOR STAGE: ${report.agent} ---\n${team.handoff(report, agent)}`),
        ),
      );
      reports.push(reply);
      if (agent.answers && !agent.masked) replies.unshift(reply);
    }
    return { replies };
  },
});

export function stageBrief(index: number, stages: number, isLast: boolean, task: string): string {
  const duty = isLast ? "Give the final answer." : "Do only your own part.";
  return `You are stage ${index + 1} of ${stages}. ${duty}\n\nTASK:\n${task}`;
}
