import { cpSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import OpenAI from "openai";
import { loadPrompts, optimize } from "teamtune";
import { expect, test, vi } from "vitest";
import { writeSealed } from "../src/protocol/store/sealed.ts";
import { commandTeam } from "./support/agents.ts";
import { ROOT, teamtune } from "./support/command.ts";
import { contentsOf, readJson, tempDir, tempFile } from "./support/files.ts";
import { inputOf, world, worldModel } from "./support/world.ts";

const asking = (content, more) => ({ model: "any", messages: [{ role: "user", content }], ...more });

async function finishedJob(more = {}) {
  const { server, options } = await world(24);
  const result = await optimize({ ...options, method: "identity", ...more });
  server.requests.length = 0;
  return { server, options, result, out: options.out };
}

async function serving({ server, out }, flags, where) {
  const process = teamtune(`serve ${out}`, { baseUrl: server.url, port: 0, ...flags }, where);
  const { url, model } = await Promise.race([
    process.started(),
    process.then(({ stderr }) => Promise.reject(new Error(stderr))),
  ]);
  const stop = () => process.kill("SIGTERM") && process;
  return { url, model, stop, client: new OpenAI({ baseURL: url, apiKey: "none", maxRetries: 0 }) };
}

test("the official client gets the answers that the test phase recorded, whole or streamed, on either route", async () => {
  const job = await finishedJob({ method: "gepa", topology: "sequential", teamSize: 2, budget: 40 });
  const { deployed_evaluation_id, baseline_evaluation_id } = readJson(job.out, "test.json");
  expect(deployed_evaluation_id).not.toBe(baseline_evaluation_id);
  const { records } = readJson(job.out, "evaluations", `${deployed_evaluation_id}.json`);
  // A copy of the folder is all that it needs.
  const out = join(tempDir(), "deployed", "router");
  cpSync(job.out, out, { recursive: true });
  rmSync(job.options.task);
  const stored = contentsOf(out);
  const { client, stop } = await serving({ ...job, out });

  expect((await client.models.list()).data).toMatchObject([{ id: "router" }]);
  for (const { example_id, final_output, answer, request_seed: seed, usage } of records) {
    const body = asking(inputOf(example_id), { seed });
    const whole = {
      choices: [{ message: { content: final_output }, finish_reason: "stop" }],
      usage: { total_tokens: usage.total_tokens },
    };
    expect(await client.chat.completions.create(body)).toMatchObject({ ...whole, teamtune: { answer } });
    const stream = client.chat.completions.stream({ ...body, stream_options: { include_usage: true } });
    expect(await stream.finalChatCompletion()).toMatchObject(whole);
  }
  // This simulated model draws on the seed where its prompts do not help, and that route has no seed.
  job.server.script = (asked) => worldModel({ ...asked, seed: 1 });
  const { example_id, final_output } = records.find(({ score }) => score === 1);
  const input = inputOf(example_id);
  expect((await client.responses.create({ input })).output_text).toBe(final_output);
  expect((await client.responses.stream({ input }).finalResponse()).output[0].content[0].text).toBe(
    final_output,
  );

  const { code, stderr } = await stop();
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(`^Stopped, having paid for ${job.server.requests.length} model calls`),
  ]);
  expect(contentsOf(out)).toEqual(stored);
  expect(JSON.stringify(stored)).not.toContain(job.server.url);
});

test("a stop answers the requests in flight and takes no more, also on the Agents SDK", async () => {
  const job = await finishedJob({ framework: "openai-agents" });
  const { client, stop } = await serving(job);
  let release;
  job.server.script = () => new Promise((resolve) => (release = resolve));
  const reply = client.chat.completions.stream(asking("Hello")).finalContent();
  await vi.waitFor(() => expect(release).toBeDefined(), 30_000);
  const ended = stop();
  await vi.waitFor(() => expect(client.models.list()).rejects.toThrow(), 30_000);
  release("Answer: late");
  expect(await reply).toBe("Answer: late");
  expect((await ended).code).toBe(0);
});

test("bad requests, too many of them and an outage are each told, and the server goes on", async () => {
  const job = await finishedJob({ topology: "sequential", teamSize: 2 });
  const { client, url, stop } = await serving(job, { maxBody: 2000, maxRequests: 1, retries: 0 });
  const failureOf = (body) =>
    client.chat.completions.create(body).catch(({ status, message }) => `${status ?? ""} ${message}`);
  const statusOf = (headers, body = "{") =>
    new Promise((resolve) => {
      const sent = request(
        `${url}/chat/completions`,
        { method: "POST", headers, agent: false },
        ({ statusCode }) => resolve(statusCode),
      );
      sent.write(body);
      sent.end();
    });

  expect(await failureOf(asking("x".repeat(2000)))).toMatch(/^413 .*larger than 2000 bytes/);
  expect(await statusOf({}, "x".repeat(3000))).toBe(413);
  expect(await statusOf({})).toBe(400);
  expect(await statusOf({ origin: "https://example.com" })).toBe(403);
  expect(await statusOf({ host: "example.com" })).toBe(403);
  expect(await failureOf({ messages: [{ role: "assistant", content: "Hi" }], stream: true })).toMatch(
    /^400 .*must be the user's/,
  );
  expect(await failureOf(asking("x", { tools: [{ type: "function", function: { name: "f" } }] }))).toMatch(
    /^400 .*own tools/,
  );
  expect(job.server.requests).toEqual([]);

  let release;
  job.server.script = () => new Promise((resolve) => (release = resolve));
  const leaving = new AbortController();
  const left = client.chat.completions.create(asking("first"), { signal: leaving.signal }).catch(() => {});
  await vi.waitFor(() => expect(release).toBeDefined(), 30_000);
  leaving.abort();
  await left;
  expect(await failureOf(asking("second"))).toMatch(/^429/);
  job.server.script = () => ({ status: 503 });
  release("A first stage.");
  await vi.waitFor(
    async () => expect(await failureOf(asking("third"))).toMatch(/^503 .*log says why/),
    30_000,
  );
  // The caller who left was not given a second stage.
  expect(job.server.requests.filter(({ user }) => user.includes("first"))).toHaveLength(1);
  await expect(client.chat.completions.stream(asking("fourth")).finalContent()).rejects.toThrow(
    "log says why",
  );

  job.server.script = () => "Answer: up";
  expect((await client.chat.completions.create(asking("fifth"))).teamtune.answer).toBe("up");
  expect((await stop()).stderr).toContain("is not answering (HTTP 503");
});

test("any address but loopback needs a key, and a key that is set is checked", async () => {
  const job = await finishedJob();
  await expect(serving(job, { host: "0.0.0.0" })).rejects.toThrow("Set TEAMTUNE_SERVE_KEY");
  const { url, client } = await serving(job, {}, { env: { TEAMTUNE_SERVE_KEY: "open-sesame" } });
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  await expect(client.chat.completions.create(asking(inputOf(1)))).rejects.toMatchObject({ status: 401 });
  expect(job.server.requests).toEqual([]);
  await client.withOptions({ apiKey: "open-sesame" }).chat.completions.create(asking(inputOf(1)));
  await expect(serving(job, { port: new URL(url).port })).rejects.toThrow("Choose another --host or --port");
});

test("a user's program is served with earlier messages, and a config does not change the job's team", async () => {
  const team = commandTeam(
    "await ask(); console.log(row.messages.map(({ content }) => content).join(), row.input)",
  );
  const job = await finishedJob({ team, splits: "1/1/1" });
  const cwd = dirname(
    tempFile("teamtune.yaml", `topology: centralized\nmodel: other\nbase-url: ${job.server.url}`),
  );
  const { client } = await serving(job, { baseUrl: undefined }, { cwd });
  job.server.script = () => "42";
  const messages = ["user", "assistant", "user"].map((role, index) => ({ role, content: `m${index}` }));
  expect((await client.chat.completions.create({ messages })).choices[0].message.content).toBe("m0,m1,m2 m2");
  expect(job.server.requests).toMatchObject([{ model: "simulated" }]);
});

test("a task whose input is no text takes it as JSON", async () => {
  const task = join(tempDir(), "task.ts");
  writeFileSync(
    task,
    `export default {
    load: () => [1, 2, 3].map((n) => ({ id: String(n), input: { n }, gold: "x" })),
    message: ({ n }) => "question-" + n.toFixed() + ";",
  };`,
  );
  const job = await finishedJob({ task, splits: "1/1/1" });
  const { client } = await serving(job);
  await client.chat.completions.create(asking('{"n": 7}'));
  await client.chat.completions.create(asking("question-8;"));
  expect(job.server.requests.map(({ user }) => user)).toEqual(["question-7;", "question-8;"]);
  await expect(client.chat.completions.create(asking("{}"))).rejects.toMatchObject({ status: 422 });
});

test("a job that did not store its options needs them again, and a change of its team is told", async () => {
  const job = await finishedJob({ topology: "independent", teamSize: 2, scorer: "contains" });
  const { launch: _, sha256: __, ...manifest } = readJson(job.out, "job.json");
  await writeSealed(join(job.out, "job.json"), "job", manifest);
  const { task } = job.options;
  await expect(serving(job)).rejects.toThrow("does not say where its task is. Add --task");
  await expect(serving(job, { task, topology: "sequential" })).rejects.toThrow(
    "has prompts for solver, and this team has",
  );
  expect((await (await serving(job, { task })).stop()).stderr).toContain(
    "not the team that the job tested: a change in the task code",
  );
  expect((await (await serving(job, { task, scorer: "contains" })).stop()).stderr).not.toContain(
    "not the team",
  );
});

test("only a finished job has prompts to load", async () => {
  const { out, options } = await finishedJob({ phase: "optimize" });
  await optimize({ ...options, method: "identity", phase: "validate" });
  expect(readdirSync(out)).toContain("prompts");
  await expect(loadPrompts(out)).rejects.toThrow("has not finished");
  await expect(loadPrompts(ROOT)).rejects.toThrow("holds no job");
  expect((await teamtune("serve nowhere")).code).toBe(2);
});
