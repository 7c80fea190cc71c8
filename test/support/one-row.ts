import { defineTask, defineTool, run } from "teamtune";
import { z } from "zod";
import { readLines, tempDir } from "./files.ts";
import { startModelServer } from "./model-server.ts";

export const search = defineTool({
  name: "search",
  description: "Searches.",
  parameters: z.object({ q: z.string() }),
  run: ({ q }) => `found ${q}`,
});

/** A script that gives these replies in order, and the last one from then on. */
export const inTurn =
  (...replies) =>
  () =>
    replies.length > 1 ? replies.shift() : replies[0];

/** Runs one row, whose answer is 42, with no retries. `error` is what the run threw. */
export async function oneRow(script, { input = "What is 40 + 2?", tools, ...options } = {}) {
  const server = await startModelServer(script);
  const settings = {
    task: defineTask({ load: () => [{ id: "q", input, gold: "42" }], tools }),
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
    retries: 0,
    ...options,
  };
  const { requests } = server;
  try {
    const result = await run(settings);
    const record = result.failed === 0 ? readLines(settings.out, "records.jsonl")[0].record : undefined;
    return { result, record, requests, server, settings };
  } catch (error) {
    return { error, requests };
  }
}
