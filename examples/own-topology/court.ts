import { defineTopology } from "teamtune";

export default defineTopology({
  summary: "An advocate proposes an answer, a sceptic attacks it, and a judge decides.",
  roles: [
    { name: "advocate", job: "Propose an answer, and defend it." },
    { name: "sceptic", job: "Give the best reason why that answer is wrong." },
    { name: "judge", job: "Weigh both sides, and give the final answer." },
  ],
  async run(team, turn) {
    const [advocate, sceptic, judge] = [team.agent("advocate"), team.agent("sceptic"), team.agent("judge")];
    const plea = await turn(advocate, team.opening);
    const objection = await turn(sceptic, `${team.task}\n\nProposed:\n${team.handoff(plea, sceptic)}`);
    const sides = `For:\n${team.handoff(plea, judge)}\n\nAgainst:\n${team.handoff(objection, judge)}`;
    return { replies: [await turn(judge, `${team.task}\n\n${sides}`)] };
  },
});
