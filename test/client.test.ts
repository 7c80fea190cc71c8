import { run, SetupError } from "teamtune";
import { expect, test, vi } from "vitest";
import { contentsOf, readLines } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";
import { failure } from "./support/wire.ts";
import { ALL_RULES, numbersIn, world, worldModel } from "./support/world.ts";

test("a request holds only what every endpoint takes, and usage is the server's", async () => {
  const { server, options } = await world(4);
  const result = await run({ ...options, prompt: ALL_RULES });
  expect(result).toMatchObject({ status: "completed", n: 4, mean: 1, failed: 0 });
  expect(result.usage).toEqual({
    model_calls: 4,
    tool_calls: 0,
    input_tokens: 40,
    output_tokens: 20,
    total_tokens: 60,
    estimated_calls: 0,
    cost_usd: null,
  });
  expect(Object.keys(server.requests[0].body)).toEqual([
    "model",
    "messages",
    "seed",
    "temperature",
    "stream_options",
    "stream",
  ]);
  expect(new Set(server.requests.map(({ seed }) => seed)).size).toBe(4);
});

test("one limit holds for all the calls of all the members", async () => {
  const { server, options } = await world(6, () => ({ text: "x", delayMs: 150 }));
  await run({ ...options, topology: "independent", concurrency: 5 });
  expect(server.requests).toHaveLength(24);
  expect(server.mostInFlight).toBe(5);
});

test("passing failures are retried with the same request", async () => {
  const faults = [
    { status: 500 },
    { status: 429, headers: { "retry-after": "0" } },
    { status: 408 },
    failure(504, "The upstream request is too long in coming"),
    { text: "", finishReason: "abort" },
    { reset: true },
    { status: 200, body: "{ cut" },
    { status: 200, body: { error: { message: "Upstream is down" } } },
    { status: 502, body: "<html>Bad gateway</html>" },
  ];
  const { server, options } = await world(faults.length, (request) => faults.pop() ?? worldModel(request));
  expect(await run({ ...options, prompt: ALL_RULES })).toMatchObject({
    mean: 1,
    failed: 0,
    usage: { model_calls: 9 },
  });
  expect(server.requests).toHaveLength(18);
  expect(new Set(server.requests.map(({ body }) => JSON.stringify(body))).size).toBe(9);
});

test("a server that asks for an hour's wait pauses the run at once", async () => {
  const { server, options } = await world(1, () => ({ status: 429, headers: { "retry-after": "3600" } }));
  expect(await run(options)).toMatchObject({ status: "paused", mean: null });
  expect(server.requests).toHaveLength(1);
});

test("an endpoint's failure is not a wrong answer, and only its rows are run again", async () => {
  const { server, options } = await world(10, (request) =>
    numbersIn(request.user)[0] <= 2 ? { status: 503 } : worldModel(request),
  );
  const same = { ...options, prompt: ALL_RULES, retries: 0, concurrency: 1 };
  expect(await run(same)).toMatchObject({ status: "paused", n: 10, mean: 1, failed: 2 });
  expect(readLines(options.out, "predictions.jsonl")[0]).toMatchObject({
    score: null,
    error: expect.stringMatching(/503/),
  });

  server.script = worldModel;
  expect(await run(same)).toMatchObject({ status: "completed", mean: 1, failed: 0, error: null });
  expect(server.requests).toHaveLength(12);
});

test("a run gives up early when nothing gets through", async () => {
  const { server, options } = await world(200, () => ({ status: 503 }));
  expect(await run({ ...options, retries: 0, concurrency: 2 })).toMatchObject({
    status: "paused",
    failed: 200,
  });
  expect(server.requests.length).toBeLessThan(10);
});

test("a request refused as too long or filtered scores 0 with the reason, unretried", async () => {
  const refusals = [
    failure(400, "Too big", { code: "context_length_exceeded" }),
    failure(400, "No", { code: "content_filter" }),
  ];
  const { server, options } = await world(2, ({ user }) => refusals[numbersIn(user)[0] - 1]);
  expect(await run(options)).toMatchObject({ mean: 0, failed: 0, mishaps: { refused: 2 } });
  expect(readLines(options.out, "predictions.jsonl")[0].error).toMatch(/context_length_exceeded/);
  expect(server.requests).toHaveLength(2);
});

test("an output cap that alone overflows the window is not the prompt's fault", async () => {
  const { options } = await world(2, (request) =>
    request.max_tokens > 8000
      ? failure(400, "This model's maximum context length is 8192 tokens")
      : worldModel(request),
  );
  expect(await run({ ...options, prompt: ALL_RULES, preset: "paper" })).toMatchObject({ mean: 1 });
});

test.each([
  [404, "The model does not exist", /Check the model's name/],
  [403, "Your account has been flagged", /OPENAI_API_KEY is not set/],
  [400, "Unrecognized field", /Unrecognized field/],
])(
  "HTTP %d is a fault of the set-up and no score, and leaves the folder free",
  async (status, words, message) => {
    const { options } = await world(4, () => failure(status, words));
    const error = await run(options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toMatch(message);
    expect(contentsOf(options.out)).toEqual({});
  },
);

test("the key goes to the endpoint and nowhere else, even when the server echoes it", async () => {
  vi.stubEnv("OPENAI_API_KEY", "sk-dummy-123");
  const { server, options } = await world(2, ({ user, headers }) =>
    numbersIn(user)[0] === 1 ? "x" : failure(500, `Failed for ${headers.authorization}`),
  );
  const result = await run({ ...options, retries: 0 });
  expect(server.requests[0].headers.authorization).toBe("Bearer sk-dummy-123");
  expect(result.error).toContain("Failed for Bearer [key]");
  expect(JSON.stringify([result, contentsOf(options.out)])).not.toContain("sk-dummy");
});

test("several URLs are used in turn, from the flag or the environment", async () => {
  const { server, options } = await world(6);
  const second = await startModelServer(worldModel);
  vi.stubEnv("TASK_ENDPOINTS", `${server.url}/, ${second.url}/chat/completions`);
  await run({ ...options, baseUrl: undefined });
  expect([server.requests.length, second.requests.length]).toEqual([3, 3]);
});
