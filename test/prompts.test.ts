import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { optimize } from "teamtune";
import { describe, expect, test } from "vitest";
import { ROOT, teamtune } from "./support/command.ts";
import { contentsOf, tempDir, tempFile } from "./support/files.ts";
import { scriptedTeam } from "./support/golden.ts";
import { startModelServer } from "./support/model-server.ts";
import { world } from "./support/world.ts";

const task = `${ROOT}examples/own-task/task.ts`;

describe("prompts show", () => {
  test.each(["sequential_r2", "centralized", "fan_out_fan_in", "iterative_refinement"])(
    "gives what %s is really sent",
    async (topology) => {
      const server = await startModelServer(scriptedTeam("Total: 1"));
      const flags = {
        task,
        topology,
        communication: "structured_soft",
        model: "simulated",
        baseUrl: server.url,
      };
      const { turns } = (await teamtune("prompts show", flags)).result;
      expect(server.requests).toEqual([]);
      await teamtune("run", { ...flags, limit: 1, out: tempDir() });
      const shown = turns.map(({ system, tools }) => ({ system, tools }));
      for (const { system, tools } of server.requests)
        expect(shown).toContainEqual({ system, tools: tools.map((tool) => tool.function) });
      expect(turns[0].messages).toEqual(server.requests[0].messages.slice(1));
    },
  );

  test("prints it for a reader", async () => {
    const { stdout } = await teamtune(
      "prompts show",
      {},
      { cwd: `${ROOT}examples/own-team`, terminal: true },
    );
    expect(stdout.match(/^=====.*/gm)).toEqual([
      "===== clerk =====",
      "===== reviewer (frozen) =====",
      "===== writer =====",
    ]);
    expect(stdout).toMatch(/\[tool look_up_order\][\s\S]*<reply of clerk>/);
  });
});

describe("prompts generate", () => {
  const roleOf = ({ user }) => /role: (\w+)/.exec(user)[1];
  const writer = (request) => `<think>Hm.</think>Prompt of ${roleOf(request)}.`;

  test("writes a file for each role, which a run then starts from", async () => {
    const server = await startModelServer(writer);
    const out = tempDir();
    const env = {
      PROMPT_GEN_MODEL: "writer",
      PROMPT_GEN_BASE_URL: server.url,
      PROMPT_GEN_API_KEY: "dummy",
      TASK_MODEL_TEMPERATURE: "1",
    };
    const { result } = await teamtune("prompts generate", { task, out }, { env });
    const files = contentsOf(out);
    const count = (topology) =>
      Object.keys(files).filter((path) => path.startsWith(`${topology}/crates/`)).length;
    expect(["single", "independent", "sequential", "centralized", "decentralized"].map(count)).toEqual([
      1, 1, 10, 12, 1,
    ]);
    expect(files["centralized/crates/manager_r8.txt"]).toBe("Prompt of manager_r8.\n");
    expect(result.paid.model_calls).toBe(result.written.length);
    const [request] = server.requests;
    expect(request).toMatchObject({ temperature: 0, seed: 42, messages: [{ role: "user" }] });
    expect(request.user).toMatch(/Work out the size of the order[\s\S]*- multiply: Multiplies/);
    expect(request.headers.authorization).toBe("Bearer dummy");

    const shown = await teamtune("prompts show", { task, topology: "centralized_r8", prompts: out });
    expect(shown.result.turns[0].system).toContain("Prompt of manager_r8.");
  });

  test("keeps files that exist unless forced, and writes only what is asked for", async () => {
    const server = await startModelServer(writer);
    const out = tempDir();
    mkdirSync(join(out, "single/crates"), { recursive: true });
    writeFileSync(join(out, "single/crates/solver.txt"), "Mine.");
    const flags = {
      task,
      out,
      model: "writer",
      baseUrl: server.url,
      only: ["single", "sequential/crates/critic"],
    };
    await teamtune("prompts generate", flags);
    expect(contentsOf(out)).toEqual({
      "single/crates/solver.txt": "Mine.",
      "sequential/crates/critic.txt": "Prompt of critic.\n",
    });
    expect(server.requests).toHaveLength(1);
    await teamtune("prompts generate", { ...flags, force: true });
    expect(contentsOf(out)["single/crates/solver.txt"]).toBe("Prompt of solver.\n");
    const wrong = await teamtune("prompts generate", { ...flags, only: "single/crates/critic" });
    expect([wrong.code, wrong.stderr]).toEqual([
      2,
      expect.stringContaining('In place of "critic", write one of: solver.'),
    ]);
  });

  test.each([
    [{ text: "You are", finishReason: "length" }, 2],
    ["", 2],
    [{ status: 503 }, 3],
  ])("goes on past a failure, and writes no file for it (%j)", async (reply, code) => {
    const server = await startModelServer((request) =>
      roleOf(request) === "solver" ? reply : writer(request),
    );
    const out = tempDir();
    const ended = await teamtune("prompts generate", {
      task,
      out,
      topology: "sequential_r2",
      model: "writer",
      baseUrl: server.url,
      retries: 0,
    });
    expect([ended.code, ended.stderr]).toEqual([
      code,
      expect.stringMatching(/1 prompt not written, such as .*solver.txt/),
    ]);
    expect(Object.keys(contentsOf(out))).toEqual(["sequential/crates/verifier.txt"]);
  });

  test("sends its key to its own endpoint, whatever a config says", async () => {
    const [own, ofTask] = [await startModelServer(writer), await startModelServer(writer)];
    const config = tempFile("teamtune.yaml", `task: ${task}\nmodel: simulated\nbase-url: ${ofTask.url}`);
    const env = { PROMPT_GEN_MODEL: "writer", PROMPT_GEN_BASE_URL: own.url, PROMPT_GEN_API_KEY: "dummy" };
    await teamtune("prompts generate", { config, out: tempDir(), only: "single" }, { env });
    await teamtune(
      "prompts generate",
      { config, out: tempDir(), only: "single", baseUrl: ofTask.url },
      { env },
    );
    const hasKey = ({ requests }) => requests.map(({ headers }) => headers.authorization === "Bearer dummy");
    expect([hasKey(own), hasKey(ofTask)]).toEqual([[true], [false]]);
  });

  test("pays nothing for a wrong team or a folder that cannot be made", async () => {
    const server = await startModelServer(writer);
    const flags = { task, model: "writer", baseUrl: server.url };
    const team = tempFile("team.yaml", "roles: {a: {job: A., tools: [multipy]}}");
    expect((await teamtune("prompts generate", { ...flags, team, out: tempDir() })).stderr).toContain(
      "Did you mean multiply?",
    );
    expect((await teamtune("prompts generate", { ...flags, out: team })).stderr).toContain("Cannot write");
    expect(server.requests).toEqual([]);
  });

  test("does not send to the task model's endpoint", async () => {
    const server = await startModelServer(writer);
    const { code, stderr } = await teamtune(
      "prompts generate",
      { task, out: tempDir(), model: "writer" },
      { env: { VLLM_BASE_URL: server.url } },
    );
    expect([code, stderr, server.requests]).toEqual([2, expect.stringContaining("No endpoint is set"), []]);
  });
});

test("prompts export writes the seed prompts as they are, or those of a job", async () => {
  const { options } = await world(40);
  const cell = { task: options.task, topology: "sequential_r2" };
  const out = tempDir();
  await teamtune("prompts export", { ...cell, out });
  const shown = (more) => teamtune("prompts show", { ...cell, ...more }).then(({ result }) => result.turns);
  expect(await shown({ prompts: out })).toEqual(await shown({}));

  const seeds = contentsOf(out);
  const job = await optimize({ ...options, ...cell, prompts: out, budget: 60 });
  expect(contentsOf(out)).toEqual(seeds);
  expect((await teamtune("prompts export", { ...cell, out, prompts: job.out })).result.written).toEqual([]);
  await teamtune("prompts export", { ...cell, out, prompts: job.out, force: true });
  expect(contentsOf(out)).not.toEqual(seeds);
  expect(contentsOf(out)["sequential/world/solver.txt"]).toBe(`${job.prompts.solver}\n`);
});

test("a job never writes over the prompts that it started from", async () => {
  const { options } = await world(8);
  const job = { ...options, prompt: "Mine.", budget: 8 };
  await optimize({ ...job, phase: "optimize" });
  const prompts = join(options.out, "prompts");
  mkdirSync(prompts);
  writeFileSync(join(prompts, "solver.txt"), "Mine.");
  await expect(optimize({ ...job, prompt: undefined, prompts })).rejects.toThrow("over the seed prompts");
  expect(contentsOf(prompts)).toEqual({ "solver.txt": "Mine." });
});
