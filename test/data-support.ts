import { fileURLToPath } from "node:url";
import { optimize, run, SetupError } from "teamtune";
import { expect } from "vitest";
import { readJson, readLines, tempDir } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";

export const fixture = (name = "") => fileURLToPath(new URL(`fixtures/data/${name}`, import.meta.url));

async function against(work, task, options) {
  const server = await startModelServer(() => "x");
  const notices = [];
  const { out } = await work({
    task,
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
    concurrency: 1,
    cache: false,
    onProgress: (progress) => progress.kind === "notice" && notices.push(progress.text),
    ...options,
  });
  return { out, requests: server.requests, notices: notices.join("\n") };
}

/** The rows of a task as a run against a simulated model sees them: [id, input, gold]. */
export async function read(task, options = {}) {
  const { out, requests, notices } = await against(run, task, options);
  const rows = readLines(out, "predictions.jsonl").map(({ id, gold }, index) => [
    id,
    requests[index].user,
    gold,
  ]);
  return { rows, golds: rows.map(([, , gold]) => gold), notices };
}

/** The ids of a job's train, validation and test rows. */
export async function split(task, options = {}) {
  const { out, notices } = await against(optimize, task, { method: "identity", ...options });
  const { training_ids, validation_ids } = readJson(out, "optimization.json");
  return { ids: [training_ids, validation_ids, readJson(out, "test.json").example_ids], notices };
}

export async function refusal(task, options = {}) {
  const failure = await read(task, options).catch((error) => error);
  expect(failure).toBeInstanceOf(SetupError);
  return failure.message;
}
