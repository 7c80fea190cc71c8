import { MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { defineTeam } from "teamtune";

/** A LangGraph program as you may have it, with its prompts and its model passed in. */
function buildGraph(prompts: Record<string, string>, model: ChatOpenAI) {
  const node =
    (role: string) =>
    async ({ messages }: typeof MessagesAnnotation.State) => ({
      messages: await model.invoke([
        ["system", prompts[role] ?? ""],
        ["user", messages.at(-1)?.text ?? ""],
      ]),
    });
  return new StateGraph(MessagesAnnotation)
    .addSequence({ reader: node("reader"), router: node("router") })
    .addEdge("__start__", "reader")
    .compile();
}

export default defineTeam({
  roles: {
    reader: "Say in one sentence what the customer wants.",
    router: "Route the ticket to billing, login, shipping, returns or bug. Reply with that one word.",
  },
  async run({ input, prompts, baseUrl, apiKey }) {
    const graph = buildGraph(prompts, new ChatOpenAI({ apiKey, configuration: { baseURL: baseUrl } }));
    return (await graph.invoke({ messages: [["user", input]] })).messages.at(-1)?.text;
  },
});
