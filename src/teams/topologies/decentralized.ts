import { at } from "../../base/lists.ts";
import { fenced, paragraphs } from "../../base/text.ts";
import type { Message } from "../../model/types.ts";
import { REPLICA_SIZES } from "../generic-roles.ts";
import { defineTopology } from "../topology.ts";

export const decentralized = defineTopology({
  summary: "Peers answer apart, read each other's replies and answer again. A vote picks the answer.",
  sizes: REPLICA_SIZES,
  roles: (size) => [
    { name: "debater", job: "Solve the task, then weigh your peers' replies.", members: size },
  ],
  answeredBy: "all",
  rounds: 2,
  async run(team, turn) {
    const histories = team.agents.map((): Message[] => [...team.opening]);
    const everyoneSpeaks = (round: number) =>
      Promise.all(team.agents.map((agent, peer) => turn(agent, at(histories, peer), { round })));

    let replies = await everyoneSpeaks(1);
    for (let round = 2; round <= team.rounds; round++) {
      for (const [peer, agent] of team.agents.entries()) {
        const others = replies.filter((_, other) => other !== peer && !at(team.agents, other).masked);
        const heard = others.map((reply) => team.handoff(reply, agent));
        at(histories, peer).push(...at(replies, peer).messages, {
          role: "user",
          content: revisionRequest(heard, team.task),
        });
      }
      replies = await everyoneSpeaks(round);
    }
    return { replies, submit: "vote" };
  },
});

function revisionRequest(others: readonly string[], task: string): string {
  return paragraphs(
    others.length > 0 ? "The other peers replied as follows." : "No other peer replied.",
    ...others.map((text, index) => `Peer ${index + 1}:\n${fenced(text)}`),
    "Change your answer only if they show a real error or better evidence. Either way, give your final answer in full.",
    `TASK:\n${task}`,
  );
}
