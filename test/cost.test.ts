import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { optimize, PausedError, run } from "teamtune";
import { expect, test } from "vitest";
import { teamtune } from "./support/command.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { ALL_RULES, world, worldModel } from "./support/world.ts";

const priced = (models = "simulated: { price: { input: 100, output: 200 } }") =>
  tempFile("models.yaml", `models: { ${models} }`);
/** What the simulated server's usual 10 tokens in and 5 out cost at those prices. */
const CALL_USD = 0.002;

test("tokens and dollars add up by role and by phase", async () => {
  const { server, options } = await world(24);
  const models = priced(
    "simulated: { price: { input: 100, output: 200 } }, writer: { price: { input: 1000, output: 0 } }",
  );
  const result = await optimize({
    ...options,
    models,
    reflectionModel: "writer",
    topology: "sequential",
    teamSize: 2,
    budget: 30,
  });
  const reflections = server.requests.filter(({ model }) => model === "writer").length;
  const expected = reflections * 0.01 + (server.requests.length - reflections) * CALL_USD;
  const total = (parts) => Object.values(parts).reduce((sum, { cost_usd }) => sum + cost_usd, 0);
  for (const usd of [
    result.usage.cost_usd,
    result.paid.cost_usd,
    total(result.usage_by_role),
    total(result.usage_by_phase),
  ]) {
    expect(usd).toBeCloseTo(expected, 9);
  }
  expect(Object.keys(result.usage_by_role)).toEqual(["solver", "verifier", "(reflection)"]);
  expect(result.usage_by_role["(reflection)"].model_calls).toBe(reflections);
  expect(result.usage_by_phase.optimize.model_calls).toBe(2 * result.charged + reflections);
});

test("an unknown price is said, is never zero, and cannot be capped", async () => {
  const { server, options } = await world(16);
  const flags = { ...options, models: priced(), reflectionModel: "writer", budget: 20 };
  await expect(optimize({ ...flags, maxCost: 5 })).rejects.toThrow(/price of writer is unknown.*--models/);
  expect(server.requests).toEqual([]);

  const result = await optimize(flags);
  expect([result.usage.cost_usd, result.usage_by_phase.test.cost_usd > 0]).toEqual([null, true]);
  expect((await teamtune("optimize", flags, { terminal: true })).stdout).toMatch(/tokens, price unknown/);
});

test("the cap pauses a job, holds across resumes, and a higher one gives the uncapped result", async () => {
  const { server, options } = await world(40);
  const job = { ...options, models: priced(), budget: 60, maxTokens: 20, reflectionMaxTokens: 20 };
  const uncapped = await optimize({ ...job, out: tempDir() });

  const models = priced("simulated: { price: { input: 0, output: 400 } }");
  server.requests.length = 0;
  for (const _ of [1, 2]) {
    await expect(optimize({ ...job, models, maxCost: 0.1 })).rejects.toBeInstanceOf(PausedError);
    expect(server.requests.length * CALL_USD).toBeLessThanOrEqual(0.1);
  }
  expect(server.requests.length * CALL_USD).toBeGreaterThan(0.09);
  expect(await teamtune("optimize", { ...job, models, maxCost: 0.1 })).toMatchObject({
    code: 3,
    stderr: expect.stringMatching(/could cross --max-cost 0.1; \$0.098 is spent.*higher cap/),
  });
  expect(await optimize({ ...job, models, maxCost: 10 })).toEqual({ ...uncapped, out: job.out });
});

test("whatever the replies' lengths and the calls in flight, the cap is not crossed and cuts no scored reply", async () => {
  const { server, options } = await world(12);
  const models = priced("simulated: { price: { input: 1, output: 10 } }");
  const lengths = fc.array(fc.integer({ min: 1, max: 9000 }), { minLength: 1, maxLength: 5 });
  const endings = new Set();
  await fc.assert(
    fc.asyncProperty(lengths, fc.integer({ min: 1, max: 100 }), async (wanted, cents) => {
      let billed = 0;
      server.script = (request) => {
        const length = wanted[request.seed % wanted.length];
        const usage = { prompt_tokens: 100, completion_tokens: Math.min(length, request.max_tokens) };
        billed += (usage.prompt_tokens + 10 * usage.completion_tokens) / 1e6;
        return length > request.max_tokens
          ? { text: "Hm", finishReason: "length", usage }
          : { ...worldModel(request), usage };
      };
      const result = await run({
        ...options,
        out: tempDir(),
        models,
        prompt: ALL_RULES,
        maxCost: cents / 100,
      });
      endings.add(result.status);
      expect(billed).toBeLessThanOrEqual(cents / 100);
      expect(result.paid.cost_usd).toBeCloseTo(billed, 9);
      expect(result.mean ?? 1).toBe(1);
    }),
    { numRuns: 25 },
  );
  expect(endings.size).toBe(2);
});

test("a dry run shows the splits, the team, the prompts and the cost, with no call and no folder", async () => {
  const { server, options } = await world(80);
  const out = join(options.out, "new");
  const flags = {
    ...options,
    out,
    models: priced(),
    topology: "sequential",
    budget: 100,
    prompt: "Solve it.",
    dryRun: true,
  };
  const plan = await optimize(flags);
  expect(plan).toMatchObject({ rows: { train: 30, validation: 20, test: 30 }, estimate: { rollouts: 200 } });
  expect(plan.estimate.parts).toMatchObject([{ use: "task", model_calls: 800 }, { use: "reflection" }]);
  const { stdout } = await teamtune("optimize", flags, { terminal: true });
  expect(stdout).toMatch(
    /System prompt of verifier ---\nPROTECTED.*Solve it.*train 30.*814 calls, about \$\d/s,
  );
  expect((await optimize({ ...flags, models: undefined })).estimate.cost_usd).toBeNull();
  expect([server.requests, existsSync(out)]).toEqual([[], false]);
});

test.each(["single", "independent", "sequential", "decentralized"])(
  "the estimate for a %s team is near what replies of the assumed length really use",
  async (topology) => {
    const { server, options } = await world(4, () => "x".repeat(800));
    const { agents, estimate } = await run({ ...options, topology, dryRun: true });
    await run({ ...options, topology });
    const sentChars = server.requests
      .flatMap(({ messages }) => messages.map(({ content }) => content))
      .join("").length;
    expect(estimate.model_calls).toBe(server.requests.length);
    expect(estimate.parts[0].input_tokens / (sentChars / 4)).toBeCloseTo(1, 1);
    expect(new Set(server.requests.map(({ system }) => system))).toEqual(
      new Set(agents.map(({ system }) => system)),
    );
  },
);

test("a manager is taken to delegate to each worker once", async () => {
  const { options } = await world(1);
  expect((await run({ ...options, topology: "centralized", dryRun: true })).estimate.model_calls).toBe(5);
});

test("a team's job that the cap stops before its first rollout ends gets no fresh cap on a resume", async () => {
  const { server, options } = await world(80);
  const models = priced("simulated: { price: { input: 0, output: 400 } }");
  const job = { ...options, models, topology: "sequential", maxTokens: 5, maxCost: 0.021 };
  for (const _ of [1, 2, 3]) await expect(optimize(job)).rejects.toBeInstanceOf(PausedError);
  expect(server.requests).toHaveLength(10);
});

test("what was spent before the price was known counts against the cap", async () => {
  const { server, options } = await world(16);
  await optimize({ ...options, budget: 10, phase: "optimize" });
  const calls = server.requests.length;
  await expect(
    optimize({ ...options, budget: 10, models: priced(), maxCost: calls * CALL_USD }),
  ).rejects.toThrow(/--max-cost/);
  expect(server.requests).toHaveLength(calls);
});

test("the cap holds when the server charges more than the registry says", async () => {
  const usage = { prompt_tokens: 10, completion_tokens: 5, cost: 0.02 };
  const { server, options } = await world(40, () => ({ text: "x", usage, delayMs: 20 }));
  const models = priced("simulated: { price: { input: 0, output: 1 } }");
  expect((await run({ ...options, models, maxTokens: 5, maxCost: 0.25 })).status).toBe("paused");
  expect(server.requests).toHaveLength(12);
});

test("a control request is paid for like any other", async () => {
  const refusal = { status: 400, body: { error: { code: "tool_use_failed" } } };
  const { options } = await world(3, ({ user }) => (user.includes("question-") ? refusal : "OK"));
  expect(await run({ ...options, models: priced() })).toMatchObject({
    mishaps: { refused: 3 },
    paid: { cost_usd: 3 * CALL_USD },
  });
});
