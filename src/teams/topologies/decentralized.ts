import { at } from "../../base/lists.ts";
import { fenced, paragraphs } from "../../base/text.ts";
import type { Message } from "../../model/types.ts";
import type { Reply } from "../../tasks/transcript.ts";
import { REPLICA_SIZES } from "../generic-roles.ts";
import type { Topology } from "../topology.ts";

const ROUNDS = 2;

export const decentralized: Topology = {
  summary: "Peers answer apart, read each other's replies and answer again. A vote picks the answer.",
  sizes: REPLICA_SIZES,
  roster: (size) => [
    { name: "debater", job: "Solve the task, then weigh your peers' replies.", members: size, answers: true },
  ],
  async run(team, turn) {
    const histories = team.agents.map((): Message[] => [...team.opening]);
    const everyoneSpeaks = () =>
      Promise.all(team.agents.map((agent, peer) => turn(agent, at(histories, peer))));

    let replies = await everyoneSpeaks();
    for (let round = 1; round < ROUNDS; round++) {
      for (const [peer, reply] of replies.entries()) {
        const others = replies.filter((other) => other !== reply);
        at(histories, peer).push(...reply.messages, {
          role: "user",
          content: revisionRequest(others, team.task),
        });
      }
      replies = await everyoneSpeaks();
    }
    return { replies, submit: "vote" };
  },
};

function revisionRequest(others: readonly Reply[], task: string): string {
  return paragraphs(
    "The other peers replied as follows.",
    ...others.map((reply, index) => `Peer ${index + 1}:\n${fenced(reply.text)}`),
    "Change your answer only if they show a real error or better evidence. Either way, give your final answer in full.",
    `TASK:\n${task}`,
  );
}
