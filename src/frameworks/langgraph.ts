import { tool } from "@langchain/core/tools";
import { GraphRecursionError } from "@langchain/langgraph";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAICompletions } from "@langchain/openai";
import type { PackageTurn } from "./package-loop.ts";

/** A turn is LangGraph's prebuilt ReAct graph. */
export async function drive({ system, messages, tools, maxCalls, run, client }: PackageTurn): Promise<void> {
  const { apiKey, maxRetries, timeout, ...configuration } = client;
  const graph = createReactAgent({
    llm: new ChatOpenAICompletions({ model: "teamtune", apiKey, maxRetries, timeout, configuration }),
    tools: tools.map(({ name, description }) =>
      tool((_, { toolCall }) => run(toolCall?.id), { name, description, schema: { type: "object" } }),
    ),
    prompt: system,
  });
  // A model call is one step, and the tools that it asks for are another.
  await graph
    .invoke({ messages: messages.map((message) => ({ ...message })) }, { recursionLimit: 2 * maxCalls })
    .catch((error) => {
      if (!(error instanceof GraphRecursionError)) throw error;
    });
}
