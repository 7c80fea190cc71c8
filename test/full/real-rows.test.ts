import { join } from "node:path";
import { optimize } from "teamtune";
import { expect, test } from "vitest";
import { ROOT } from "../support/command.ts";
import { readJson, readLines, tempDir } from "../support/files.ts";
import { startModelServer } from "../support/model-server.ts";

const classify = (name) => join(ROOT, "../shared/data/classify", name);
const EMBEDDED = "local:HuggingFaceTB/SmolLM2-135M-Instruct";

test.each([
  ["intents.csv", "alarm", 1 / 6],
  ["sentiment.csv", "positive", 1 / 2],
])(
  "%s loads whole, and a simulated model that always says %s scores its share",
  async (name, label, share) => {
    const server = await startModelServer(() => `Answer: ${label}`);
    const options = { method: "identity", model: "simulated", baseUrl: server.url, out: tempDir() };
    const result = await optimize({ task: classify(name), ...options });
    expect(readJson(result.out, "job.json").split_sizes).toEqual({ train: 150, validation: 50, test: 400 });
    expect(Math.abs(result.baseline_mean - share)).toBeLessThan(0.05);
  },
);

test("a job on the real embedded model ends the same at concurrency 1 and 16", async () => {
  const job = (concurrency) =>
    optimize({
      task: classify("sentiment.csv"),
      prompt: "Classify the review as positive or negative.",
      model: EMBEDDED,
      method: "mipro",
      set: { max_labeled_demos: 6, max_bootstrapped_demos: 0, propose_instructions: false },
      splits: "12/8/12",
      maxTokens: 8,
      concurrency,
      cache: false,
      out: tempDir(),
    });
  const serial = await job(1);
  const parallel = await job(16);
  expect(parallel).toEqual({ ...serial, out: parallel.out });

  const replies = ({ out }) =>
    Object.fromEntries(
      readLines(out, "optimization/records.jsonl").map(({ record }) => [
        record.trace_id,
        record.final_output,
      ]),
    );
  expect(new Set(Object.values(replies(serial))).size).toBeGreaterThan(3);
  expect(replies(parallel)).toEqual(replies(serial));
});

test("GEPA on a team finishes with the real embedded model as its reflection model too", async () => {
  const { out, ...result } = await optimize({
    task: classify("intents.csv"),
    model: EMBEDDED,
    topology: "sequential",
    teamSize: 2,
    splits: "3/2/2",
    budget: 8,
    maxTokens: 8,
    reflectionMaxTokens: 24,
    out: tempDir(),
  });
  expect(result).toMatchObject({ status: "completed", charged: 8, n: 2, failed: 0 });
  expect(readJson(out, "optimization.json").usage.reflection.output_tokens).toBeGreaterThan(0);
});
