import type { Framework } from "./framework.ts";
import { native } from "./native.ts";
import { packageFramework } from "./package-loop.ts";
import { autogen } from "./workers/autogen.ts";
import { crewai } from "./workers/crewai.ts";

export const FRAMEWORKS: Record<string, Framework> = {
  native,
  langgraph: packageFramework(
    "langgraph",
    "@langchain/langgraph@1 @langchain/core@1 @langchain/openai@1",
    () => import("./langgraph.ts"),
  ),
  "openai-agents": packageFramework(
    "openai-agents",
    "@openai/agents@0.14 openai@6",
    () => import("./openai-agents.ts"),
  ),
  crewai,
  autogen,
};
