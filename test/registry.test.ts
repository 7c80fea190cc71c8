import { once } from "node:events";
import { createServer } from "node:http";
import { optimize, run } from "teamtune";
import { expect, onTestFinished, test, vi } from "vitest";
import { findModels } from "../src/model/address.ts";
import { loadRegistry } from "../src/model/registry.ts";
import { readJson, tempDir, tempFile } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";
import { ALL_RULES, world, worldModel } from "./support/world.ts";

const registry = (value) => tempFile("models.yaml", JSON.stringify(value));
const keysSeenBy = (server) =>
  [...new Set(server.requests.map(({ headers }) => headers.authorization ?? ""))].join();

function stubKeys() {
  for (const name of ["OPENAI", "ANTHROPIC", "ACME"]) vi.stubEnv(`${name}_API_KEY`, `dummy-${name}`);
}

test("a name gives the id, the URL, the key and the limits", async () => {
  stubKeys();
  const { server, options } = await world(12, () => ({ text: "x", delayMs: 30 }));
  const entry = {
    id: "simulated",
    url: server.url,
    key_env: "ACME_API_KEY",
    max_output_tokens: 50,
    max_concurrency: 2,
  };
  vi.stubEnv("TEAMTUNE_MODELS", registry({ models: { mine: entry } }));
  await run({ ...options, model: "mine", baseUrl: undefined, maxTokens: 100 });
  expect(server.requests[0]).toMatchObject({ model: "simulated", max_tokens: 50 });
  expect([keysSeenBy(server), server.mostInFlight]).toEqual(["Bearer dummy-ACME", 2]);
});

test("the paper's names ship, and a user's file adds to them", async () => {
  const { server, options } = await world(8);
  const models = registry({ models: { qwen: { price: { input: 1, output: 2 } } } });
  const { out, usage } = await optimize({ ...options, model: "qwen", models, method: "identity" });
  expect([server.requests[0].model, readJson(out, "job.json").cell.task_model]).toEqual(
    Array(2).fill("Qwen/Qwen3.5-9B"),
  );
  expect(usage.cost_usd).toBeGreaterThan(0);
});

test("each provider's name leads to its own URL and key", async () => {
  const shipped = await loadRegistry();
  const target = (name, baseUrl) =>
    findModels(shipped, { task: { name, baseUrl }, reflection: {}, judge: {} }).models.task.targets[0];
  expect(target("anthropic:some-model")).toMatchObject({
    id: "some-model",
    baseUrl: "https://api.anthropic.com/v1",
    keyVariable: "ANTHROPIC_API_KEY",
  });
  expect(target("ollama:llama3:8b")).toMatchObject({ id: "llama3:8b", keyVariable: undefined });
  expect(target("openai/gpt-oss-20b", "https://openrouter.ai/api/v1").keyVariable).toBe("OPENROUTER_API_KEY");
});

test("a provider's key does not follow its model to another URL, nor OpenAI's to a registered one", async () => {
  stubKeys();
  const { server, options } = await world(2);
  await run({ ...options, model: "anthropic:simulated" });
  expect(keysSeenBy(server)).not.toContain("dummy");

  const keyless = await startModelServer(worldModel);
  const models = registry({ providers: { lab: { url: keyless.url } } });
  await run({ ...options, out: tempDir(), models, model: "lab:simulated", baseUrl: undefined });
  expect(keyless.requests).toHaveLength(2);
  expect(keysSeenBy(keyless)).not.toContain("dummy");
});

test("when OpenAI does the reflecting, the team's server does not see its key", async () => {
  stubKeys();
  const { server, options } = await world(16);
  const openAi = await startModelServer(worldModel);
  const models = registry({ providers: { openai: { url: openAi.url, key_env: "OPENAI_API_KEY" } } });
  await optimize({ ...options, models, reflectionModel: "openai:writer", budget: 20 });
  expect(keysSeenBy(openAi)).toBe("Bearer dummy-OPENAI");
  expect(keysSeenBy(server)).not.toContain("dummy");
});

test.each([
  [{ models: { mine: { prise: 1 } } }, /at models.mine: Unrecognized key: "prise"/],
  [{ models: { mine: { provider: "acme" } } }, /unknown provider acme.*openai/],
  [{ models: { mine: { key_env: "sk-secret" } } }, /^(?!.*sk-secret).*never the key itself/],
])("a bad registry is refused with the place: %j", async (content, message) => {
  const { options } = await world(2);
  await expect(run({ ...options, models: registry(content) })).rejects.toThrow(message);
});

test("a failing URL is left out, and shares the load again when it returns", async () => {
  const { server, options } = await world(60, (request) => ({ ...worldModel(request), delayMs: 20 }));
  const flaky = await startModelServer(() => ({ reset: true }));
  const dead = await startModelServer(() => "");
  dead.close();
  const both = {
    ...options,
    baseUrl: [dead.url, flaky.url, server.url].join(),
    prompt: ALL_RULES,
    retries: 0,
    concurrency: 2,
  };
  expect(await run(both)).toMatchObject({ mean: 1, failed: 0 });
  expect(flaky.requests.length).toBeLessThan(10);

  let failures = 1;
  flaky.requests.length = 0;
  flaky.script = (request) => (failures-- > 0 ? { status: 500 } : worldModel(request));
  server.script = (request) => ({ ...worldModel(request), delayMs: 100 });
  expect(await run({ ...both, out: tempDir() })).toMatchObject({ mean: 1, failed: 0 });
  expect(flaky.requests.length).toBeGreaterThan(5);
});

test("calls in flight fall to what a server can take, and climb again", async () => {
  let [capacity, refused, served] = [3, 0, 0];
  const { server, options } = await world(260, (request) => {
    if (server.inFlight > capacity && ++refused) return { status: 429 };
    if (++served === 60) [capacity, server.mostInFlight] = [Infinity, 0];
    return { ...worldModel(request), delayMs: 40 };
  });
  expect(await run({ ...options, prompt: ALL_RULES, concurrency: 12 })).toMatchObject({ mean: 1, failed: 0 });
  // With no adapting, each call beyond the third would be refused on every try.
  expect(refused).toBeLessThan(35);
  expect(server.mostInFlight).toBeGreaterThan(8);
  expect(server.mostInFlight).toBeLessThanOrEqual(12);
});

test("a URL that accepts connections and never answers gets no row", async () => {
  const paths = [];
  const silent = createServer((request) => paths.push(request.url));
  await once(silent.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => silent.close().closeAllConnections());
  const { server, options } = await world(20);
  const baseUrl = `http://127.0.0.1:${silent.address().port}/v1,${server.url}`;
  expect((await run({ ...options, baseUrl })).failed).toBe(0);
  expect(paths).toEqual(["/v1/models"]);
});

test("a judge beside the task model uses its own key, and follows its provider through a proxy", async () => {
  const own = await loadRegistry(registry({ models: { strict: { key_env: "ACME_API_KEY" } } }));
  const baseUrl = "http://127.0.0.1:4000/v1";
  const judgeOf = (name) =>
    findModels(own, { task: { name: "gemini:small", baseUrl }, reflection: {}, judge: { name } }).models.judge
      .targets[0];
  expect(judgeOf("strict")).toMatchObject({ baseUrl, keyVariable: "ACME_API_KEY" });
  expect(judgeOf("gemini:large")).toMatchObject({ baseUrl, id: "large", keyVariable: undefined });
  expect(judgeOf("anthropic:large").baseUrl).toBe("https://api.anthropic.com/v1");
});
