import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { defineOptimizer, defineTopology, optimize, run, withPrompt } from "teamtune";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { ROOT, teamtune } from "./support/command.ts";
import { contentsOf, tempDir, tempFile } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";
import { add, inTurn, oneSum, roleIn, sums, toolsIn } from "./support/sums.ts";
import { world } from "./support/world.ts";

const teamFile = (text) => tempFile("team.yaml", text);
const COURT = `${ROOT}examples/own-topology/court.ts`;
const SIZED = `
roles:
  reader: { job: Read., from_size: 4 }
  solver: { job: Solve., answers: true }
  doubter: { job: Doubt., from_size: 5 }
  checker: { job: Check., from_size: 4 }
  writer: { job: Write. }`;

describe("a team file", () => {
  test("gives each role its prompt, tools, notes and model", async () => {
    const other = await startModelServer(() => "Answer: 42", { models: ["large"] });
    const team = teamFile(`
roles:
  adder: { prompt: Add them up., tools: add, notes: Be brief. }
  writer: { job: Say it., tools: [], model: large, base_url: "${other.url}" }`);
    const { requests, record } = await oneSum(() => "It is 42.", { team, task: { tools: [add] } });
    expect(requests.map((request) => [request.system, toolsIn(request)])).toEqual([
      ["Add them up.\n\nBe brief.", ["add"]],
    ]);
    expect(other.requests.map((request) => [request.model, roleIn(request), toolsIn(request)])).toEqual([
      ["large", "writer", []],
    ]);
    expect(record.score).toBe(1);
  });

  test("may be typed loosely", async () => {
    const clean =
      "topology: fan_out_fan_in\nroles:\n  coordinator: {max_calls: 2, frozen: true}\n  worker: {tools: [add]}";
    const loose =
      "\uFEFFTopology: Fan-Out-Fan-In\r\nROLES:\r\n  coordinator: {maxCalls: 2, Frozen: yes}\r\n  worker:\r\n    tools: add\r\n    notes:\r\n";
    const planOf = (text) => run({ task: sums({ tools: [add] }), team: teamFile(text), dryRun: true });
    expect(await planOf(loose)).toEqual(await planOf(clean));
  });

  test.each([
    [undefined, "reader solver checker writer"],
    [2, "solver writer"],
    [3, "reader solver writer"],
    [5, "reader solver doubter checker writer"],
  ])("makes size %s from the roles' smallest sizes", async (teamSize, roles) => {
    const { requests } = await oneSum(() => "42", { team: teamFile(SIZED), teamSize });
    expect(requests.map(roleIn).join(" ")).toBe(roles);
  });

  test("falls back on an earlier stage that answers, and on no other", async () => {
    const { record, requests } = await oneSum(inTurn("Answer: 1", "Answer: 42", "Answer: 3", "No\nidea"), {
      team: teamFile(SIZED),
    });
    expect(requests.map(({ system }) => system.includes("PROTECTED"))).toEqual([false, true, false, true]);
    expect(record.score).toBe(1);
  });

  test("works under another topology, whose lone role is copied and whose several roles vote", async () => {
    const copies = await oneSum(() => "42", {
      team: teamFile("roles: {adder: {job: Add.}}"),
      topology: "independent",
      teamSize: 3,
    });
    expect(copies.record.turns.map(({ agent }) => agent)).toEqual(["adder_0", "adder_1", "adder_2"]);
    const mixed = await oneSum(inTurn("1", "42", "42", "2"), {
      team: teamFile(SIZED),
      topology: "independent",
    });
    expect(mixed.requests.every(({ system }) => system.includes("PROTECTED"))).toBe(true);
    expect(mixed.record).toMatchObject({ score: 1, winner: 1 });
  });

  test("of a task gives the rosters that it lists, and leaves the others generic", async () => {
    const team = teamFile(`
reports: { tags: [CARRY] }
topologies:
  centralized:
    max_calls: 1
    roles:
      boss: { job: Lead., prompt_per_size: true }
      adder: { job: Add., members: 4 }`);
    const options = { task: { team, tools: [add] }, communication: "semi_structured" };
    const script = inTurn(
      { toolCalls: [["delegate_to_adder_3", { instructions: "Go." }]] },
      { toolCalls: [["add", {}]] },
      "42",
      "TERMINATE",
    );
    const { requests } = await oneSum(script, { ...options, topology: "centralized" });
    expect(requests.map((request) => [roleIn(request), toolsIn(request).length])).toEqual([
      ["boss r5", 5],
      ["adder", 1],
      ["adder", 0],
      ["boss r5", 5],
    ]);
    expect(requests[0].system).toContain("[CARRY]");
    expect(
      (await oneSum(() => "42", { ...options, topology: "sequential", teamSize: 2 })).requests.map(roleIn),
    ).toEqual(["solver", "verifier"]);
  });

  test("may name a tool that comes with the row", async () => {
    const { requests } = await oneSum(() => "42", {
      team: teamFile("roles: {a: {job: A., tools: []}, b: {job: B., tools: [add]}}"),
      task: { open: () => ({ tools: [add] }) },
    });
    expect(requests.map(toolsIn)).toEqual([[], ["add"]]);
  });

  test.each([
    [
      "roles:\n  a:\n    job: A.\n    tools: [ad]",
      {},
      /team.yaml:4, at roles.a.tools: there is no tool "ad". Did you mean add\?/,
    ],
    ["roles:\n  a:\n    jbo: A.", {}, /team.yaml:2, at roles.a: There is no key "jbo"; the keys are job, /],
    ["roles:\n  a:", {}, /team.yaml:2, at roles.a: nothing says what this role does. Give it a job/],
    ["roles:\n  - a\n  - b", {}, /team.yaml:1, at roles: Write each role as its name/],
    ["roles:\n  ../a: {job: A.}", {}, /team.yaml:2, at roles...\/a: Name it with a letter/],
    ["roles:\n  a: {job: A.}\n  A: {job: B.}", {}, /team.yaml:3, at roles.A: two agents would be named "A"/],
    ["roles:\n  a: {job: A.}\n  a: {job: B.}", {}, /not valid YAML: Map keys must be unique at line 3/],
    ["roles:\n  a: {prompt_file: no.txt}", {}, /team.yaml:2, at roles.a.prompt_file: There is no file/],
    [
      "roles: {a: {job: A.}}",
      { topology: "centralized" },
      /make a team of 1, and a centralized team has from 2 to 100. Add a role/,
    ],
    [
      SIZED,
      { teamSize: 8 },
      /team.yaml:2, at roles: these roles cannot make a team of 8. Set --team-size to 2 or 3 or 4 or 5/,
    ],
    [
      SIZED.replace("from_size: 5", "from_size: 8"),
      {},
      /at roles.doubter.from_size: the team of 8 would have 5 agents/,
    ],
    ["topology: sequental", {}, /team.yaml:1, at topology: There is no topology "sequental". Choose one of/],
    [
      "topologies: {single: {roles: {a: {job: A.}}}}",
      { topology: "sequential" },
      /there is no sequential team/,
    ],
    ["roles: {advocate: {}, sceptic: {}}", { topology: COURT }, /the role "judge" is missing. Add it/],
    [
      "roles: {advocate: {}, sceptic: {}, judge: {}, clerk: {job: A.}}",
      { topology: COURT },
      /at roles.clerk: this role would never speak/,
    ],
    [
      "topology: centralized\nroles: {reader: Read., manager: Lead.}",
      {},
      /the first role must be the manager/,
    ],
    ["topology: centralized\nroles: {boss: {job: Lead., members: 2}, b: B.}", {}, /can have only one member/],
    [
      "topology: iterative_refinement\nroles: {generator: , critic_1: }",
      {},
      /the last role must be the verifier/,
    ],
    ["roles:\n  a: {job: A., base_url: nope}", {}, /team.yaml:2, at roles.a.base_url: Write it in full/],
    ["# Nothing yet", {}, /team.yaml: It is empty/],
    ["tools: [no.ts]", {}, /team.yaml:1, at tools.0: There is no file/],
    ["roles: {a: {prompt: A.}}", { prompt: "B." }, /--prompt would go unused/],
  ])(
    "that is wrong is refused before any call, with the place and the mend: %j",
    async (text, options, message) => {
      const server = await startModelServer(() => "42");
      const out = tempDir();
      const work = run({
        task: sums({ tools: [add] }),
        team: teamFile(text),
        model: "simulated",
        baseUrl: server.url,
        out,
        ...options,
      });
      await expect(work).rejects.toMatchObject({
        name: "SetupError",
        message: expect.stringMatching(message),
      });
      expect([server.requests, contentsOf(out)]).toEqual([[], {}]);
    },
  );

  test("whose last role has a model that is not served costs no call of the first", async () => {
    const server = await startModelServer(({ model }) =>
      model === "typo"
        ? { status: 404, body: { error: { message: "The model typo does not exist" } } }
        : "42",
    );
    const team = teamFile("roles: {a: {job: A.}, b: {job: B., model: typo}}");
    await expect(
      run({ task: sums(), team, model: "simulated", baseUrl: server.url, out: tempDir() }),
    ).rejects.toThrow(/typo/);
    expect(server.requests.map(({ model }) => model)).toEqual(["typo"]);
  });

  test.each([
    ['{ name: "orders.find", parameters: z.object({}) }', /"orders.find" is no proper tool/],
    ['{ name: "when", parameters: z.object({ day: z.date() }) }', /cannot be shown the parameters of "when"/],
  ])("with a module that has one bad tool among good ones is refused: %s", async (bad, message) => {
    const source = `import { z } from "zod";
      export const good = { name: "good", description: "", parameters: z.object({}), run() {} };
      export const bad = { ...good, ...${bad} };`;
    await expect(
      run({ task: sums(), team: { tools: [tempFile("tools.ts", source)] }, dryRun: true }),
    ).rejects.toThrow(message);
  });

  test.each(["ab", "ba"])(
    "sends a provider's key to it alone, in whatever order the roles stand (%s)",
    async (order) => {
      const [provider, own] = [await startModelServer(() => "42"), await startModelServer(() => "42")];
      vi.stubEnv("ACME_KEY", "dummy");
      const models = tempFile(
        "models.yaml",
        `providers: {acme: {url: "${provider.url}", key_env: ACME_KEY}}`,
      );
      const roles = Object.fromEntries(
        [...order].map((name) => [name, { job: "Add.", model: name === "a" ? "acme:writer" : "simulated" }]),
      );
      await run({ task: sums(), team: { roles }, models, baseUrl: own.url, out: tempDir() });
      const sent = ({ requests }) =>
        requests.map(({ model, headers }) => [model, headers.authorization === "Bearer dummy"]);
      expect([sent(provider), sent(own)]).toEqual([[["writer", true]], [["simulated", false]]]);
    },
  );

  test("has each model priced, in the estimate and in the bill", async () => {
    const models = tempFile(
      "models.yaml",
      "models: {simulated: {price: {input: 1, output: 1}}, writer: {price: {input: 100, output: 100}}}",
    );
    const team = { roles: { a: { job: "A." }, b: { job: "B.", model: "writer" } } };
    const { result, server } = await oneSum(() => "42", { team, models });
    expect(result.usage_by_role).toMatchObject({ a: { cost_usd: 15e-6 }, b: { cost_usd: 15e-4 } });
    const { estimate } = await run({
      task: sums(),
      team,
      models,
      model: "simulated",
      baseUrl: server.url,
      dryRun: true,
    });
    expect(estimate.parts.map(({ model, model_calls }) => [model, model_calls])).toEqual([
      ["simulated", 1],
      ["writer", 1],
    ]);
  });

  test.each([{ model: "writer" }, { tools: [] }, { notes: "Hm." }, { frozen: true }])(
    "that changes is noticed on resuming (%j)",
    async (change) => {
      const roles = { a: { prompt: "A." }, b: { prompt: "B." } };
      const { result } = await oneSum(() => "42", { team: { roles } });
      const changed = { roles: { ...roles, b: { ...roles.b, ...change } } };
      await expect(oneSum(() => "42", { team: changed, out: result.out })).rejects.toThrow(
        /a change in the task code or the team/,
      );
    },
  );
});

describe("a frozen role", () => {
  const team = { roles: { guard: { prompt: "Stay as you are.", frozen: true }, solver: { job: "Solve." } } };

  test.each(["gepa", "mipro"])("is left alone by %s, and deployed with the rest", async (method) => {
    const { server, options } = await world(40);
    const { prompts, out } = await optimize({ ...options, team, method, budget: 80 });
    const ofGuard = server.requests.filter(({ user }) => user.startsWith("You are stage 1"));
    expect(new Set(ofGuard.map(({ system }) => system))).toEqual(new Set(["Stay as you are."]));
    expect(prompts).toEqual({ guard: "Stay as you are.", solver: expect.stringContaining("rule-") });
    expect(Object.keys(contentsOf(join(out, "prompts")))).toEqual(["guard.txt", "solver.txt"]);
  });

  test("takes no demo and no edit from an optimizer of your own", async () => {
    const { server, options } = await world(8);
    const method = defineOptimizer({
      name: "pushy",
      async search({ seed, train, run }) {
        await run({ ...seed, demos: [{ input: "in", reply: "out" }] }, train.slice(0, 1));
        await run(withPrompt(seed, "guard", "Change."), train);
      },
    });
    await expect(optimize({ ...options, team, method })).rejects.toThrow("the role guard is frozen");
    expect(server.requests.map(({ system }) => system.includes("Examples"))).toEqual([false, true]);
  });

  test("cannot be all that there is to tune", async () => {
    const { options } = await world(8);
    await expect(optimize({ ...options, team: { roles: { guard: team.roles.guard } } })).rejects.toThrow(
      "nothing to tune",
    );
  });
});

describe("a topology of your own", () => {
  const teamOf = (run) => ({ topology: defineTopology({ summary: "Mine.", run }) });

  test("gets generic roles at any size, the last of which answers", async () => {
    const lastAlone = teamOf(async (team, turn) => ({
      replies: [await turn(team.agents.at(-1), team.task)],
    }));
    const { requests, record } = await oneSum(() => "42", { team: lastAlone, teamSize: 3 });
    expect([requests.map(roleIn), record.score]).toEqual([["verifier"], 1]);
  });

  test("that never ends is stopped", async () => {
    const endless = teamOf(async (team, turn) => {
      while (true) await turn(team.agents[0], "Again.");
    });
    const { requests, record } = await oneSum(() => "42", { team: endless, teamSize: 2 });
    expect([requests.length, record.score, record.stop_reason]).toEqual([100, 0, "turn_limit"]);
  });

  test.each([
    [
      async (team, turn) => JSON.parse((await turn(team.agents[0], "Hm?")).text),
      /The topology custom failed: .*JSON/,
    ],
    [async (team, turn) => turn(team.agents[0], "Hm?"), /did not return \{ replies \}/],
    [async (team, turn) => turn(team.agents[9], "Hm?"), /not one of team.agents/],
    [async (team) => team.agent("judge"), /asks for the role "judge"/],
    [undefined, /is no topology \(run: /],
  ])("that is broken gives an error and no score (%#)", async (broken, message) => {
    await expect(oneSum(() => "Hm.", { team: teamOf(broken) })).rejects.toThrow(message);
  });

  test("that asks late for a role that the team lacks costs nothing, and its tools are not tried", async () => {
    const server = await startModelServer(() => "42");
    const tool = { ...add, run: vi.fn() };
    const late = teamOf(async (team, turn) => {
      await turn(team.agents[0], team.task, { tools: [{ ...tool, parameters: z.object({}) }] });
      return { replies: [await turn(team.agent("judge"), team.task)] };
    });
    const work = run({
      task: sums(),
      team: { ...late, roles: { a: "A.", b: "B." } },
      model: "simulated",
      baseUrl: server.url,
      out: tempDir(),
    });
    await expect(work).rejects.toThrow(
      /The team, at roles: the topology custom asks for the role "judge".* Add it/,
    );
    expect([server.requests, tool.run.mock.calls]).toEqual([[], []]);
  });

  test("does not hide an outage", async () => {
    const server = await startModelServer(() => ({ status: 503 }));
    const result = await run({
      task: sums(),
      topology: COURT,
      model: "simulated",
      baseUrl: server.url,
      retries: 0,
      out: tempDir(),
    });
    expect(result).toMatchObject({ status: "paused", mean: null });
  });

  test("is noticed when it is edited", async () => {
    const source =
      'export default { summary: "Mine.", run: async (team, turn) => ({ replies: [await turn(team.agents[0], "One")] }) };';
    const path = tempFile("mine.ts", source);
    const { options } = await world(1, () => "42");
    const flags = { ...options, topology: path };
    expect((await teamtune("run", flags)).code).toBe(0);
    writeFileSync(path, source.replace("One", "Two"));
    expect((await teamtune("run", flags, { cwd: dirname(path) })).stderr).toMatch(
      /a change in the task code or the team/,
    );
  });
});

describe("the examples", () => {
  /** Plays the three roles of the returns desk. */
  function desk({ system, user, messages, tools }) {
    if (system === undefined) return "```\nBe exact.\n```";
    if (tools && messages.length === 2)
      return { toolCalls: [["look_up_order", { order: /A\d/.exec(user)[0] }]] };
    if (tools) return messages.at(-1).content;
    const decision =
      /(\d+) days/.exec(user)[1] > 30 ? "refuse" : user.includes("damaged") ? "replace" : "refund";
    return system.startsWith("Apply the returns policy")
      ? `The rules say: ${decision}.`
      : `Answer: ${/say: (\w+)/.exec(user)[1]}`;
  }

  test("own-team runs, is tuned, and shows one row as a transcript", async () => {
    const server = await startModelServer(desk);
    const flags = { model: "simulated", baseUrl: server.url };
    const cwd = `${ROOT}examples/own-team`;
    const job = await teamtune("optimize", { ...flags, budget: 12, out: tempDir() }, { cwd });
    expect(job.result).toMatchObject({
      baseline_mean: 1,
      prompts: { reviewer: expect.stringMatching(/^Apply the returns/) },
    });
    const { stdout } = await teamtune("run", { ...flags, limit: 1, out: tempDir() }, { cwd, terminal: true });
    expect(stdout).toMatch(
      /^clerk -> reviewer, writer \(30 tokens, [\d.]+ s\)\n {4}\[calls look_up_order\] .*A1.*\n {4}\[result\] Order A1/m,
    );
    expect(stdout).toMatch(/^ {2}clerk +1 turn, 2 calls, 30 tokens, [\d.]+ s$/m);
    expect(stdout).toMatch(/answer +refund/);
  });

  test("own-topology runs in every format, and is tuned", async () => {
    const { options } = await world(40);
    for (const communication of ["freeform", "semi_structured", "structured_soft"]) {
      const { result } = await teamtune("run", {
        ...options,
        out: tempDir(),
        topology: COURT,
        communication,
        limit: 1,
      });
      expect(result.transcript.turns.map(({ agent, to }) => `${agent}>${to}`)).toEqual([
        "advocate>sceptic,judge",
        "sceptic>judge",
        "judge>",
      ]);
    }
    const { result } = await teamtune("optimize", { ...options, topology: COURT, budget: 80 });
    expect(Object.keys(result.prompts)).toEqual(["advocate", "sceptic", "judge"]);
    expect(result.deployed_mean).toBeGreaterThan(result.baseline_mean);
  });
});
