import { defineTask, defineTool } from "teamtune";
import { z } from "zod";
import { numbersIn, worldModel, worldRows } from "./world.ts";

// The world of world.ts, where the simulated model answers only once two calls of a tool have come back right.

const lookUp = defineTool({
  name: "look_up",
  description: "Gives a page.",
  parameters: z.object({ page: z.number() }),
  // The empty result is one that some providers refuse.
  run: ({ page }) => (page === 0 ? "" : `page ${page}`),
});

export const toolTask = (rows) => defineTask({ load: () => worldRows(rows), tools: [lookUp] });

export function toolModel(request) {
  const { system, messages, tools = [] } = request;
  // No luck, since not every provider takes a seed.
  const answer = () => ({ text: worldModel({ ...request, seed: 1 }).text });
  if (system === undefined) return answer();
  const [page] = numbersIn(messages[1].content);
  const results = messages.filter(({ role }) => role === "tool").map(({ content }) => content);
  const delegate = tools.find((tool) => tool.function.name.startsWith("delegate_to"));
  if (results.length === 0 && delegate)
    return { toolCalls: [[delegate.function.name, { instructions: "Go on." }]] };
  if (results.length === 0 && tools.length > 0) {
    return {
      toolCalls: [
        ["look_up", { page }],
        ["look_up", { page: 0 }],
      ],
    };
  }
  const isInformed = results[0]?.startsWith("Instructions") || (results[0] === `page ${page}` && results[1]);
  return isInformed ? answer() : { text: "Answer: the tools did not work" };
}
