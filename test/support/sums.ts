import { defineTask, defineTool, run } from "teamtune";
import { z } from "zod";
import { readLines } from "./files.ts";
import { inOrderOn, startModelServer } from "./model-server.ts";

export const add = defineTool({
  name: "add",
  description: "Adds two numbers.",
  parameters: z.object({ a: z.number(), b: z.number() }),
  run: ({ a, b }) => a + b,
});

/** A task whose every answer is 42. */
export const sums = (more = {}, rows = 1) =>
  defineTask({
    load: () =>
      Array.from({ length: rows }, (_, n) => ({
        id: `q${n || ""}`,
        input: `What is ${40 - n} + ${2 + n}?`,
        gold: "42",
      })),
    ...more,
  });

/** Runs one row of it, and gives all that came of it. */
export async function oneSum(script, { task, ...options } = {}) {
  const server = await startModelServer(script);
  const result = await run({
    task: sums(task),
    ...inOrderOn(server),
    ...options,
  });
  return {
    result,
    record: readLines(result.out, "records.jsonl")[0].record,
    prediction: readLines(result.out, "predictions.jsonl")[0],
    requests: server.requests,
    server,
  };
}

export const inTurn =
  (...replies) =>
  () =>
    replies.shift();

export const roleIn = ({ system }) => /You are the (.+?) in a team/.exec(system)?.[1];
export const toolsIn = ({ tools = [] }) => tools.map((tool) => tool.function.name);
