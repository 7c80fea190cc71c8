import { defineTask, defineTool, optimize, run } from "teamtune";
import { expect, test } from "vitest";
import { z } from "zod";
import { readLines, tempDir } from "./files.ts";
import { startModelServer } from "./model-server.ts";

const NEW_PROMPT = "Double the {price} that you find.";

/** Row n asks for twice the price of item n, which only the tool knows. */
export const priceTask = (rows, run = ({ item }) => `price ${100 + item}`) =>
  defineTask({
    load: () =>
      Array.from({ length: rows }, (_, n) => ({ id: `r${n}`, input: `Item ${n}?`, gold: `${200 + 2 * n}` })),
    tools: [
      defineTool({
        name: "findPrice",
        description: "Gives a price.",
        parameters: z.object({ item: z.number(), currency: z.string().optional() }),
        run,
      }),
    ],
  });

/** A simulated team that looks the price up, and doubles it for odd items or if its prompt says so. */
export function priceModel({ model, system, messages, tools = [] }) {
  if (model === "writer") return `\`\`\`\n${NEW_PROMPT}\n\`\`\``;
  const text = messages.map(({ content }) => content).join("\n");
  if (system === undefined) return "solver_worker";
  const item = Number(/Item (\d+)\?/.exec(text)[1]);
  const price = /price (\d+)/.exec(messages.findLast(({ role }) => role === "tool")?.content ?? "")?.[1];
  const isManager = system.includes("TERMINATE");
  if (!price && tools.length > 0) return { toolCalls: [["findPrice", { item }]] };
  if (isManager && !text.includes(`Answer: ${price}`) && !text.includes(`Answer: ${2 * price}`)) {
    const delegate = tools.find((tool) => tool.function.name === "delegate_to_solver_worker");
    return delegate
      ? { toolCalls: [[delegate.function.name, { instructions: "Go on." }]] }
      : "Solver, go on.";
  }
  return `Answer: ${item % 2 === 1 || system.includes(NEW_PROMPT) ? 2 * price : price}${isManager ? "\nTERMINATE" : ""}`;
}

/** One of MAS-PromptBench's eight pairs, on the real package. */
export function testPair(topology, framework) {
  test(`${topology} on ${framework} finishes a run with a tool call, and a job that sends the new prompt`, async () => {
    const server = await startModelServer(priceModel);
    const options = { topology, framework, teamSize: 2, model: "simulated", baseUrl: server.url };

    const result = await run({ ...options, task: priceTask(4), out: tempDir() });
    expect(result).toMatchObject({ mean: 0.5, failed: 0, notices: [] });
    expect(result.usage).toMatchObject({
      model_calls: server.requests.length,
      total_tokens: 15 * server.requests.length,
    });
    for (const { record } of readLines(result.out, "records.jsonl")) {
      expect(record.framework).toBe(framework);
      const content = `price ${100 + Number(record.example_id.slice(1))}`;
      expect(record.messages).toContainEqual(expect.objectContaining({ role: "tool", content }));
    }
    expect(server.requests[0].tools[0].function).toMatchObject({
      name: "findPrice",
      parameters: { required: ["item"] },
    });

    const job = await optimize({
      ...{ ...options, task: priceTask(8), splits: "2/2/4", out: tempDir() },
      ...{ reflectionModel: "writer", budget: 20, set: { minibatch_size: 2 } },
    });
    expect(Object.values(job.prompts)).toContain(NEW_PROMPT);
    expect(job.deployed_mean).toBe(1);
    expect(job.baseline_mean).toBeLessThan(1);
    expect(server.requests.at(-1).system).toContain(NEW_PROMPT);
  });
}
