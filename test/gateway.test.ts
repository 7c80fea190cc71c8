import { once } from "node:events";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "teamtune";
import { expect, test } from "vitest";
import { byFunction, chat, clientOf } from "./support/agents.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { inTurn, search } from "./support/one-row.ts";

const solve = (context) => chat(context, context.prompts.solver);
const parameters = { type: "object", properties: { q: { type: "string" } } };
const signedCall = {
  text: "Looking.",
  message: {
    reasoning_content: "Hm.",
    tool_calls: [
      {
        id: "theirs",
        function: { name: "find", arguments: '{"q": "x"}' },
        extra_content: { signature: "s" },
      },
    ],
  },
};

async function byChat(client, stream) {
  const request = {
    model: "any",
    messages: [
      { role: "system", content: "Solve it." },
      { role: "user", content: "Q" },
    ],
  };
  const tools = [{ type: "function", function: { name: "find", parameters, function: () => "found" } }];
  const runner = client.chat.completions.runTools({
    ...request,
    tools,
    stream,
    ...(stream && { stream_options: { include_usage: true } }),
  });
  expect((await runner.totalUsage()).total_tokens).toBe(30);
  return runner.finalContent();
}

async function byResponses(client, stream, resend) {
  const shared = {
    model: "any",
    instructions: "Solve it.",
    tools: [{ type: "function", name: "find", parameters }],
  };
  const create = (body) =>
    stream ? client.responses.stream(body).finalResponse() : client.responses.create(body);
  const first = await create({ ...shared, input: "Q" });
  const result = { type: "function_call_output", call_id: first.output.at(-1).call_id, output: "found" };
  const next = resend
    ? { input: [{ role: "user", content: "Q" }, ...first.output, result] }
    : { input: [result], previous_response_id: first.id };
  return (await create({ ...shared, ...next })).output[0].content[0].text;
}

test.each([
  ["chat", (client) => byChat(client, false)],
  ["a chat stream", (client) => byChat(client, true)],
  ["responses", (client) => byResponses(client, false, true)],
  ["a stream of responses", (client) => byResponses(client, true, true)],
  ["previous_response_id", (client) => byResponses(client, false, false)],
])("a tool loop over %s sends the model its own call back whole, and is one turn", async (_, loop) => {
  const { record, requests } = await byFunction(
    (context) => loop(clientOf(context)),
    inTurn(signedCall, "42"),
  );
  expect(record, record?.error).toMatchObject({
    score: 1,
    usage: { model_calls: 2, tool_calls: 1 },
    notices: [],
  });
  expect(requests[1].messages).toMatchObject([
    { role: "system", content: "Solve it." },
    { role: "user", content: "Q" },
    { role: "assistant", content: "Looking.", ...signedCall.message },
    { role: "tool", tool_call_id: "theirs", content: "found" },
  ]);
  expect(requests[1].tools[0].function).toMatchObject({ name: "find", parameters });
  expect(record.turns).toMatchObject([{ role: "solver", message_count: 3 }]);
});

test("the model, the seed and a given flag are teamtune's, and the rest of a request is the program's", async () => {
  const response_format = { type: "json_schema", json_schema: { name: "n", schema: parameters } };
  const asked = {
    model: "theirs",
    seed: 7,
    temperature: 0.7,
    max_tokens: 900,
    stop: "!",
    response_format,
    user: "u",
  };
  const program = (context) => chat(context, "Solve it.", "Q", asked);
  const { record, requests } = await byFunction(program, () => "42! And so on.", { maxTokens: 50 });
  expect(record.score).toBe(1);
  expect(requests[0].body).toMatchObject({
    model: "simulated",
    temperature: 0.7,
    max_tokens: 50,
    stop: "!",
    response_format,
  });
  expect(requests[0].body).not.toHaveProperty("user");
  expect(requests[0].seed).not.toBe(7);
  expect((await byFunction(program, undefined, { temperature: 0.1 })).requests[0].body).toMatchObject({
    temperature: 0.1,
    max_tokens: 900,
  });

  const { settings } = await byFunction(program);
  await expect(run({ ...settings, temperature: 0 })).rejects.toThrow("given_temperature was null, not 0");

  const models = tempFile("models.yaml", "models: { simulated: { api: responses } }");
  const [{ body }] = (await byFunction(program, () => ({ status: 503 }), { models })).requests;
  expect(body.text.format).toEqual({ type: "json_schema", name: "n", schema: parameters });
});

test("seeds differ between equal calls, and depend on neither the prompts nor the order of arrival", async () => {
  async function seedsOf(solver, order) {
    const program = async (context) => {
      for (const text of order) await chat(context, context.prompts.solver, text);
    };
    const { requests } = await byFunction(program, undefined, { roles: { solver }, cache: false });
    return requests.map(({ user, seed }) => `${user} ${seed}`).sort();
  }
  const seeds = await seedsOf("One.", ["a", "a", "b"]);
  expect(new Set(seeds).size).toBe(3);
  expect(await seedsOf("Two.", ["b", "a", "a"])).toEqual(seeds);
});

test("the cache and the limit on calls in flight hold for a program", async () => {
  const fanOut = async (context) =>
    (await Promise.all([..."abcdef"].map((text) => chat(context, "Solve it.", text))))[0];
  const { server, settings } = await byFunction(fanOut, () => ({ text: "42", delayMs: 20 }), {
    concurrency: 2,
  });
  expect(server.mostInFlight).toBe(2);
  expect(await run({ ...settings, out: tempDir() })).toMatchObject({
    mean: 1,
    usage: { model_calls: 6 },
    paid: { model_calls: 0 },
  });
});

test("a key holds for its own row alone", async () => {
  const statuses = [];
  const statusWith = (context) =>
    solve(context).then(
      () => 200,
      ({ status }) => status,
    );
  let earlier;
  const task = { load: () => ["a", "b"].map((id) => ({ id, input: id, gold: "42" })) };
  async function program(context) {
    statuses.push(await statusWith({ ...context, apiKey: earlier ?? "guess" }), await statusWith(context));
    earlier = context.apiKey;
    expect(context.baseUrl).toMatch(/^http:\/\/127\.0\.0\.1:/);
  }
  await byFunction(program, undefined, { task, concurrency: 1 });
  expect(statuses).toEqual([401, 200, 401, 200]);
});

test("an outage is no score, even if the program catches it and answers", async () => {
  const { result, requests } = await byFunction(
    (context) => solve(context).catch(() => "42"),
    () => ({ status: 503 }),
  );
  expect(result).toMatchObject({ status: "paused", mean: null });
  expect(requests).toHaveLength(1);
});

test("a refusal scores 0, unless the program copes with it", async () => {
  const tooLong = () => ({ status: 400, body: { error: { message: "The maximum context length is 9." } } });
  expect((await byFunction(solve, tooLong)).record).toMatchObject({ score: 0, stop_reason: "refused" });
  const coping = (context) => solve(context).catch(({ code }) => code === "context_length_exceeded" && 42);
  expect((await byFunction(coping, tooLong)).record.score).toBe(1);
});

test("a client that times out and asks again is not billed twice, and one that gives up is tried again", async () => {
  const slow = () => ({ text: "42", delayMs: 400 });
  for (const maxRetries of [2, 0]) {
    const impatient = async (context) =>
      (await clientOf(context, { timeout: 200, maxRetries }).responses.create({ input: "Solve it." }))
        .output_text;
    const { record, requests } = await byFunction(impatient, slow, { cache: false });
    expect(record).toMatchObject({ score: 1, usage: { model_calls: 1 } });
    expect(requests).toHaveLength(1);
  }
});

test("a time-out that the program catches is no wrong answer, and a call that it cancels hides no failure", async () => {
  const slow = () => ({ text: "42", delayMs: 400 });
  const within = (context, input, timeout) =>
    clientOf(context, { timeout, maxRetries: 0 })
      .responses.create({ input })
      .then((reply) => reply.output_text);
  const forgiving = (context) =>
    within(context, "Solve it.", 200)
      .then((first) => within(context, `Solve it. ${first}`, 200))
      .catch(() => "Sorry.");
  const { record, requests } = await byFunction(forgiving, slow, { cache: false });
  expect([record.score, record.notices, requests.length]).toEqual([1, [], 2]);

  const cancelling = (context) => within(context, "Solve it.", 200).finally(() => JSON.parse(""));
  expect((await byFunction(cancelling, slow)).record).toMatchObject({
    score: 0,
    stop_reason: "program_failed",
  });
});

test("previous_response_id carries a system message over, but not instructions", async () => {
  async function program(context) {
    const { responses } = clientOf(context);
    const { id } = await responses.create({
      instructions: "Once.",
      input: [{ role: "developer", content: "Solve it." }],
    });
    await responses.create({ previous_response_id: id, input: "More." });
  }
  const { requests } = await byFunction(program);
  expect(requests[1].messages.map(({ content }) => content)).toEqual(["Solve it.", "42", "More."]);
});

test("a call that the program did not wait for is still counted", async () => {
  async function hasty(context) {
    solve(context).catch(() => {});
    await sleep(150);
    return "42";
  }
  const { result } = await byFunction(hasty, () => ({ text: "late", delayMs: 400 }));
  expect(result).toMatchObject({ mean: 1, usage: { model_calls: 1 }, paid: { model_calls: 1 } });
});

test.each([
  ["a stated length", "chat/completions", { "content-length": 100 }],
  ["chunks", "chat/completions", {}],
  ["a tool's arguments", "tools/search", { "content-length": 100 }],
])("a request that breaks off in its body does not stop the work: %s", async (_, route, headers) => {
  async function program(context) {
    const broken = request(`${context.baseUrl}/${route}`, {
      method: "POST",
      headers: { authorization: `Bearer ${context.apiKey}`, expect: "100-continue", ...headers },
    });
    await once(broken, "continue");
    broken.on("error", () => {}).write("{", () => broken.destroy());
    return solve(context);
  }
  const { record, error } = await byFunction(program, () => ({ text: "42", delayMs: 200 }));
  expect(error).toBeUndefined();
  expect(record.score).toBe(1);
});

test.each([
  ["n: One choice", (context) => chat(context, "s", "u", { n: 3 })],
  [
    "Only text is taken",
    (context) => chat(context, "s", [{ type: "image_url", image_url: { url: "data:" } }]),
  ],
  [
    "There is no route POST /v1/embeddings",
    (context) => clientOf(context).embeddings.create({ model: "e", input: "x" }),
  ],
  [
    "Only function tools",
    (context) => clientOf(context).responses.create({ input: "x", tools: [{ type: "web_search" }] }),
  ],
])("a request that cannot be passed on stops the work, caught or not: %s", async (words, program) => {
  const { error, requests } = await byFunction((context) => program(context).catch(() => "42"));
  expect(error).toMatchObject({ name: "SetupError", message: expect.stringContaining(words) });
  expect(requests).toEqual([]);
});

test("a program that never stops calling scores 0 at the limit", async () => {
  async function endless(context) {
    for (;;) await solve(context);
  }
  const { record, requests } = await byFunction(endless, undefined, { maxCalls: 5 });
  expect(record).toMatchObject({ score: 0, stop_reason: "call_limit" });
  expect(requests).toHaveLength(5);
});

test("a program can run the task's tools", async () => {
  async function program({ tools: [{ name }], baseUrl, apiKey }) {
    const init = { method: "POST", headers: { authorization: `Bearer ${apiKey}` }, body: '{"q": "42"}' };
    return (await (await fetch(`${baseUrl}/tools/${name}`, init)).json()).result;
  }
  const { record } = await byFunction(program, undefined, { tools: [search] });
  expect(record.answer).toBe("found 42");
  expect(record.notices).toEqual([expect.stringContaining("made no call through the gateway")]);
});
