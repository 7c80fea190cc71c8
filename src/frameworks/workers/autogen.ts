import { openingText } from "../../tasks/task.ts";
import { managerNotes, mostSteps, STOP_MARK } from "../../teams/topologies/centralized.ts";
import { workerFramework } from "./framework.ts";

interface Chat {
  /** What the agents themselves wrote, in order. */
  said: { agent: string; text: string }[];
  ran_out: boolean;
}

export const autogen = workerFramework<Chat>({
  name: "autogen",
  topology: "centralized",
  // There are no delegate tools: one more model call reads the chat, and picks who speaks next.
  differences: { notes: managerNotes("To delegate, name one worker and say what it should do.") },
  env: { AUTOGEN_DISABLE_RUNTIME_TRACING: "true" },
  job: ({ seats, opening }) => ({
    task: openingText(opening),
    stop_mark: STOP_MARK.source,
    most_messages: mostSteps(seats.length),
  }),
  outcome: ({ said, ran_out }) => ({
    replies: said.map(({ agent, text }) => ({ agent, text: text.replace(STOP_MARK, "").trim() })).reverse(),
    stopReason: ran_out ? "max_turns" : undefined,
  }),
});
