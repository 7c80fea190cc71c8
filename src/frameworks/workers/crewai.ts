import { at } from "../../base/lists.ts";
import { openingText } from "../../tasks/task.ts";
import { stageBrief } from "../../teams/topologies/sequential.ts";
import { workerFramework } from "./framework.ts";

/** Its result is the output of each stage. */
export const crewai = workerFramework<string[]>({
  name: "crewai",
  topology: "sequential",
  env: {
    CREWAI_DISABLE_TELEMETRY: "true",
    CREWAI_DISABLE_TRACKING: "true",
    CREWAI_DISABLE_VERSION_CHECK: "true",
    CREWAI_TRACING_ENABLED: "false",
  },
  job: ({ seats, opening }) => ({
    briefs: seats.map((_, index) =>
      stageBrief(index, seats.length, index === seats.length - 1, openingText(opening)),
    ),
  }),
  outcome: (outputs, { seats }) => ({
    replies: seats
      .flatMap(({ name, answers }, index) => (answers ? { agent: name, text: at(outputs, index) } : []))
      .reverse(),
  }),
});
