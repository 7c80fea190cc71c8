import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { defineTask, defineTool, optimize, PausedError, run } from "teamtune";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { cacheDir } from "../../src/base/cache-dir.ts";
import { listener, recordsIn } from "../support/agents.ts";
import { ROOT, teamtune } from "../support/command.ts";
import { readJson, tempDir } from "../support/files.ts";
import { inOrderOn, startModelServer } from "../support/model-server.ts";
import { priceModel, priceTask, testPair } from "../support/pairs.ts";
import { processesWith } from "../support/sandbox-programs.ts";
import { world, worldModel } from "../support/world.ts";

// Each test has a cache of its own, but the environments are set up once.
const ENVIRONMENTS = join(cacheDir(), "frameworks");
mkdirSync(ENVIRONMENTS, { recursive: true });
beforeEach(() => symlinkSync(ENVIRONMENTS, join(cacheDir(), "frameworks")));

const workersOf = (name) =>
  processesWith(join(ROOT, "python", `${name}_worker.py`)).filter((pid) =>
    /^\S*python\0/.test(readFileSync(`/proc/${pid}/cmdline`, "utf8")),
  );

testPair("sequential", "crewai");
testPair("centralized", "autogen");

describe.each([
  ["crewai", "sequential"],
  ["autogen", "centralized"],
])("%s", (framework, topology) => {
  test("one worker, with no key and no telemetry, plays rows that go well and rows that go badly", async () => {
    vi.stubEnv("OPENAI_API_KEY", "sk-provider-key");
    const task = defineTask({
      load: () =>
        ["order", "mistakes", "endless", "long", "outage", "{braces}"].map((id) => ({
          id,
          input: `Case ${id}.`,
          gold: "42",
        })),
      open(input) {
        const notes = [];
        async function run({ wait }, json) {
          if (input.includes("outage")) throw new PausedError({ problem: "Down.", mend: "Wait." });
          await sleep(wait);
          return notes.push(json);
        }
        const parameters = z.object({ wait: z.number() });
        return { tools: [defineTool({ name: "note-Down", description: "Notes.", parameters, run })] };
      },
    });
    const environments = new Set();
    const server = await startModelServer(({ system, messages, tools }) => {
      for (const pid of workersOf(framework))
        environments.add(`${pid} ${readFileSync(`/proc/${pid}/environ`, "utf8")}`);
      const [, kind] = /Case (\S+)\./.exec(messages.map(({ content }) => content).join());
      const calls = {
        order: [
          ["note-Down", '{"wait": 300.0}'],
          ["note-Down", { wait: 0 }],
        ],
        mistakes: [
          ["nothing", {}],
          ["note-Down", "{broken"],
          ["note-Down", { wait: "x" }],
        ],
        outage: [["note-Down", { wait: 0 }]],
      }[kind];
      if (kind === "long")
        return { status: 400, body: { error: { message: "The maximum context length is 9." } } };
      if (kind === "endless" && tools) return { toolCalls: [["note-Down", { wait: messages.length }]] };
      if (calls && system && !messages.some(({ role }) => role === "tool")) return { toolCalls: calls };
      return "Answer: 42\nTERMINATE";
    });

    const result = await run({
      ...inOrderOn(server),
      task,
      framework,
      topology,
      teamSize: 2,
      maxCalls: 3,
      concurrency: 8,
    });
    const records = Object.fromEntries(recordsIn(result.out).map((record) => [record.example_id, record]));
    const results = (id) =>
      records[id].messages.filter(({ role }) => role === "tool").map(({ content }) => content);
    expect(result).toMatchObject({ status: "paused", failed: 1 });
    expect(records).toMatchObject({
      ...{ order: { score: 1 }, mistakes: { score: 1 }, endless: { score: 1 }, "{braces}": { score: 1 } },
      long: { score: 0, stop_reason: "refused" },
    });
    expect(results("order").slice(0, 2)).toEqual(["1", "2"]);
    expect(results("mistakes")[2]).toContain("expected number");
    expect(records.endless.turns[0].usage.model_calls).toBe(4);

    expect(environments.size).toBe(1);
    expect([...environments][0]).toContain("OTEL_SDK_DISABLED=true");
    expect([...environments][0]).not.toContain("sk-provider-key");
    expect(workersOf(framework)).toEqual([]);
  });
});

const autogen = { framework: "autogen", topology: "centralized", teamSize: 2 };

test("AutoGen's selector is counted, only its manager ends the chat, and the last turn asks for an answer", async () => {
  const server = await startModelServer(({ system, user }) => {
    if (system === undefined) return "solver_worker";
    if (user.includes("no more turns")) return "Answer: 200";
    return system.includes("TERMINATE") ? "I will not TERMINATE yet, go on" : "Done.\nTERMINATE";
  });
  const { out, usage_by_role, usage } = await run({ ...inOrderOn(server), ...autogen, task: priceTask(1) });
  expect(recordsIn(out)).toMatchObject([{ score: 1, stop_reason: "max_turns" }]);
  expect(usage_by_role).toMatchObject({
    "(selector)": { model_calls: 4 },
    solver_worker: { model_calls: 4 },
  });
  expect(usage.model_calls).toBe(server.requests.length);
  expect(server.requests[0].system).not.toContain("delegate_to");
});

test("an agent that is masked is left out of the chat", async () => {
  const server = await startModelServer(() => "Answer: 200\nTERMINATE");
  let records;
  async function search({ run, seed, train }) {
    records = await run(seed, train.slice(0, 1), { mask: ["solver_worker"] });
  }
  await optimize({
    ...inOrderOn(server),
    ...autogen,
    task: priceTask(8),
    method: { name: "mask", search },
    phase: "optimize",
  });
  expect(records).toMatchObject([
    { answer: "200", usage: { model_calls: 1 }, execution_control: { masked: ["solver_worker"] } },
  ]);
});

test("a worker that crashes or hangs is restarted, and its rows are tried again at no cost", async () => {
  const server = await startModelServer(priceModel);
  const options = { ...autogen, task: priceTask(4), concurrency: 4, stallTimeout: 5 };
  const clean = await run({ ...inOrderOn(server), ...options });
  const calls = server.requests.length;

  const mishaps = { [calls + 6]: "SIGSEGV", [2 * calls - 3]: "SIGSTOP" };
  server.script = (request) => {
    const signal = mishaps[server.requests.length];
    if (signal) process.kill(workersOf("autogen")[0], signal);
    return priceModel(request);
  };
  const { notices, onProgress } = listener();
  const troubled = await run({ ...inOrderOn(server), ...options, onProgress });
  expect({ ...troubled, out: "" }).toEqual({ ...clean, out: "" });
  expect(server.requests).toHaveLength(2 * calls);
  expect(notices[0]).toMatch(
    /tried again. The autogen worker was killed by SIGSEGV. Its last error lines:\n.+/,
  );
  expect(notices).toContainEqual(expect.stringContaining("made no call and gave no answer for 5 seconds"));
  expect(workersOf("autogen")).toEqual([]);
});

test("a row that always kills its worker has no score, and costs the others none of theirs", async () => {
  const server = await startModelServer(priceModel);
  const task = priceTask(3, ({ item }) => {
    if (item === 0) for (const pid of workersOf("autogen")) process.kill(pid, "SIGKILL");
    return `price ${100 + item}`;
  });
  const { out } = await run({ ...inOrderOn(server), ...autogen, task, concurrency: 3 });
  const scores = Object.fromEntries(recordsIn(out).map(({ example_id, score }) => [example_id, score]));
  expect(scores).toEqual({ r0: null, r1: 1, r2: 0 });
});

test("after kill -9 no worker is left, and the job resumes to the result of one that was not killed", async () => {
  const { server, options } = await world(16, (request) => {
    const reply = worldModel(request);
    return request.system ? `${reply.text}\nTERMINATE` : reply;
  });
  const flags = { ...options, ...autogen, budget: 30, concurrency: 4 };
  const outcome = ({ result: { out, paid, ...result } }) => [
    result,
    readJson(out, "optimization.json").incumbent_bundle,
  ];
  const clean = outcome(await teamtune("optimize", { ...flags, out: tempDir() }));
  const calls = server.requests.length;

  const { script } = server;
  const job = teamtune("optimize", flags);
  let workers;
  server.script = (request) => {
    if (server.requests.length < 1.5 * calls) return script(request);
    workers ??= workersOf("autogen");
    job.kill("SIGKILL");
    return { hang: true };
  };
  expect((await job).code).toBeNull();
  expect(workers).toHaveLength(1);
  await vi.waitFor(() => expect(workersOf("autogen")).toEqual([]), 10_000);

  server.script = script;
  expect(outcome(await teamtune("optimize", flags))).toEqual(clean);
  expect(server.requests.length - 2 * calls).toBeLessThanOrEqual(flags.concurrency);
});

test("the Python example runs on the official openai package", async () => {
  const withOpenAi = readdirSync(ENVIRONMENTS).find((name) => name.startsWith("autogen"));
  const env = { PATH: join(ENVIRONMENTS, withOpenAi, "bin") + delimiter + process.env.PATH };
  const server = await startModelServer(() => "billing");
  const flags = { ...inOrderOn(server), team: "team.yaml", limit: 1 };
  const { result, stderr } = await teamtune("run", flags, { cwd: join(ROOT, "examples/own-agent"), env });
  expect(result, stderr).toMatchObject({ mean: 1, usage_by_role: { router: { model_calls: 1 } } });
});
