import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { defineTask, defineTeam, loadPrompts, optimize, PausedError, run } from "teamtune";
import { describe, expect, test, vi } from "vitest";
import { PROMPTS_MATTER, writerIn } from "./support/advice-world.js";
import { byFunction, chat, commandTeam, listener, recordsIn } from "./support/agents.ts";
import { ROOT, teamtune } from "./support/command.ts";
import { contentsOf, tempDir, tempFile } from "./support/files.ts";
import { inOrderOn, startModelServer } from "./support/model-server.ts";
import { inTurn, oneRow } from "./support/one-row.ts";
import { processesWith } from "./support/sandbox-programs.ts";
import { goldOf, numbersIn, worldModel, worldRows } from "./support/world.ts";

const twoRows = { load: () => ["a", "b"].map((id) => ({ id, input: id, gold: "42" })) };

describe("a function as the team", () => {
  test("it gets the input and the prompts word for word, and never the gold answer", async () => {
    let seen;
    const { record } = await byFunction((context) => {
      seen = context;
      return 42;
    });
    expect(seen).toEqual({
      input: "What is 40 + 2?",
      messages: [{ role: "user", content: "What is 40 + 2?" }],
      prompts: { solver: "Solve it." },
      contract: expect.stringContaining("Answer:"),
      tools: [],
      ...{ baseUrl: expect.any(String), apiKey: expect.any(String), signal: expect.any(AbortSignal) },
    });
    expect(record).toMatchObject({ score: 1, framework: "program" });
  });

  test("each call goes to the role that it names, or whose prompt it holds, and to that role's model", async () => {
    const roles = {
      short: "Be brief.",
      long: "Be brief. And be kind.",
      template: { prompt: 'Today is {day}.\nReply as {{"a": 1}}.', model: "writer" },
    };
    async function program(context) {
      await chat(context, "Be brief. And be kind.");
      await chat(context, "House rules.", "Be brief.\n\nThe ticket.");
      await chat(context, 'Today is Monday. Reply as {"a": 1}.');
      await chat(context, "Be brief.", "Q", { model: "long" });
      return chat(context, "A guard that is not tuned.");
    }
    const { record, requests, result } = await byFunction(program, undefined, { roles });
    expect(record.turns.map(({ role }) => role)).toEqual(["long", "short", "template", "long", "(other)"]);
    expect(requests.map(({ model }) => model).indexOf("writer")).toBe(2);
    expect(result.usage_by_role).toMatchObject({ long: { model_calls: 2 }, "(other)": { model_calls: 1 } });
    expect(result.usage.model_calls).toBe(5);
    expect(result.notices).toEqual([expect.stringContaining("held no role's prompt")]);
  });

  const pipeline = defineTeam({
    roles: {
      reader: "Read the question, and say what it asks of us.",
      solver: "Solve the question, and reply with the answer alone.",
    },
    run: async (context) =>
      chat(
        context,
        context.prompts.solver,
        `${context.input} ${await chat(context, context.prompts.reader)}`,
        {
          model: "solver",
        },
      ),
  });
  const pipelineModel = (request) => {
    const [number] = numbersIn(request.user);
    if (request.system === undefined) return worldModel(request);
    const isRight = `${request.system} ${request.user}`.includes(`rule-${number % 4}`);
    return isRight ? goldOf(number) : "unsure";
  };
  const job = (server, more) => ({
    ...{ ...inOrderOn(server), concurrency: 8, budget: 200 },
    task: defineTask({ load: () => worldRows(48), team: pipeline }),
    ...more,
  });

  test("a task names it, GEPA tunes it, and one call loads the prompts", async () => {
    const server = await startModelServer(pipelineModel);
    const result = await optimize(job(server));
    expect(result).toMatchObject({ verdict: "better", baseline_mean: 0 });
    expect(await loadPrompts(result.out)).toEqual(result.prompts);
    expect(server.requests.at(-1).system).toBe(result.prompts.solver);
    const reflection = server.requests.find(({ system }) => system === undefined).user;
    expect(reflection).toContain("keep its placeholders");
    expect(reflection).not.toContain("Answer: <answer>");
  });

  const advised = ({ system = "", user }) =>
    /Always check|Keep your tone/.test(system + user)
      ? `Always check. Answer: ${goldOf(numbersIn(user)[0])}`
      : "unsure";

  test.each([
    ["mipro", {}],
    ["mapro", {}],
    ["maspo", {}],
    ["tavo", {}],
    ["race", {}],
    ["mamut_gepa", {}],
    ["maspob", { embeddingModel: "simulated", set: { max_epochs: 2 } }],
  ])("%s tunes it too", async (method, more) => {
    const write = await writerIn(PROMPTS_MATTER, method);
    const server = await startModelServer((request) => write(request) ?? advised(request));
    const result = await optimize(job(server, { method, budget: 90, splits: "6/6/6", ...more }));
    expect(result.deployed_mean).toBeGreaterThan(result.baseline_mean);
  });

  test("a method that masks is refused before any call, and --topology runs the task without its program", async () => {
    const server = await startModelServer(worldModel);
    await expect(optimize(job(server, { method: "hivemind" }))).rejects.toThrow(
      "no agent of this team can be",
    );
    expect(server.requests).toEqual([]);
    const { agents } = await optimize(job(server, { topology: "single", dryRun: true }));
    expect(agents).toMatchObject([{ name: "solver", system: expect.stringContaining("PROTECTED") }]);
  });

  test("an error after a reply scores 0, with no second chance at the reply", async () => {
    const parsing = async (context) => JSON.parse(await chat(context, "Solve it."));
    const { record, result, requests } = await byFunction(parsing, () => "no JSON", { cache: false });
    expect(record).toMatchObject({ score: 0, stop_reason: "program_failed", usage: { model_calls: 1 } });
    expect(record.feedback).toContain("is not valid JSON");
    expect(result.mishaps).toMatchObject({ program_failed: 1, no_answer: 0 });
    expect(requests).toHaveLength(1);
  });

  test("nor does it gain from a second try whose requests differ", async () => {
    let clock = 0;
    const parsing = async (context) => JSON.parse(await chat(context, "Solve it.", `At ${clock++}`));
    expect((await byFunction(parsing, inTurn("no JSON", "42"))).record.score).toBe(0);
  });

  test("one that hangs on a reply every time scores 0", async () => {
    const stuck = (context) => chat(context, "Solve it.").then(() => new Promise(() => {}));
    const { record } = await byFunction(stuck, undefined, { stallTimeout: 0.5 });
    expect(record).toMatchObject({ score: 0, feedback: expect.stringContaining("gave no answer for") });
  });

  test("the same command tries a row with no score again", async () => {
    let isDown = true;
    const needy = ({ input }) => (isDown && input === "a" ? JSON.parse("") : 42);
    const { result, settings } = await byFunction(needy, undefined, { task: twoRows });
    expect(result).toMatchObject({
      failed: 1,
      notices: expect.arrayContaining([expect.stringContaining("without a score")]),
    });
    isDown = false;
    expect(await run(settings)).toMatchObject({ failed: 0, mean: 1 });
  });

  test("work that it leaves running neither ends the command nor keeps it from ending", async () => {
    const team = tempFile(
      "team.ts",
      `setInterval(() => {}, 1000);
      export default { roles: { solver: "Solve it." }, run() { Promise.reject(new Error("Too late.")); return 42; } };`,
    );
    const flags = {
      ...inOrderOn(await startModelServer(() => "")),
      team,
      task: tempFile("rows.csv", "input,answer\na,42"),
    };
    expect(await teamtune("run", flags)).toMatchObject({
      code: 0,
      result: { mean: 1 },
      stderr: expect.stringContaining("did not wait for has failed: Too late."),
    });
  });

  test("an error before any call leaves the row unscored under the seed prompts, and scores 0 under new ones", async () => {
    const picky = ({ input, prompts }) =>
      input === "a" || prompts.solver !== "Solve it." ? JSON.parse("") : 42;
    const { result } = await byFunction(picky, undefined, { task: twoRows });
    expect(result).toMatchObject({ mean: 1, failed: 1 });

    let scores;
    async function search({ run, seed, train }) {
      scores = (await run({ ...seed, roles: { solver: "{" } }, train.slice(0, 2))).map(({ score }) => score);
    }
    const server = await startModelServer(worldModel);
    await optimize(
      job(server, { team: { roles: { solver: "Solve it." }, run: picky }, method: { name: "try", search } }),
    );
    expect(scores).toEqual([0, 0]);
  });

  test("it can pause the work, and is given up if it hangs", async () => {
    const down = () => Promise.reject(new PausedError({ problem: "No database.", mend: "Start it." }));
    expect((await byFunction(down)).result).toMatchObject({
      status: "paused",
      error: "No database. Start it.",
    });
    const { error } = await byFunction(() => new Promise(() => {}), undefined, { stallTimeout: 0.05 });
    expect(error.message).toContain("made no call and gave no answer for 0.05 seconds");
  });

  test("time spent waiting for the model is no hang", async () => {
    const slow = () => ({ text: "42", delayMs: 1500 });
    const { notices, onProgress } = listener();
    const { record } = await byFunction((context) => chat(context, "Solve it."), slow, {
      stallTimeout: 1,
      onProgress,
    });
    expect([record.score, notices]).toEqual([1, []]);
  });
});

describe("a command as the team", () => {
  test("no key reaches it but those that its file passes on, and none is stored", async () => {
    const secrets = {
      OPENAI_API_KEY: "sk-provider-one",
      MY_LLM: "provider-two",
      COPY: "x provider-two",
      DB_PASSWORD: "database-secret",
      SEARCH_TOKEN: "search-secret",
    };
    for (const [name, value] of Object.entries({ ...secrets, REGION: "north" })) vi.stubEnv(name, value);
    // biome-ignore lint/suspicious/noTemplateCurlyInString: a team file's own syntax
    const env = { SEARCH_TOKEN: "${SEARCH_TOKEN}" };
    const team = commandTeam("await ask(); console.log(JSON.stringify(process.env))", { env });
    const models = tempFile("models.yaml", "models: { other: { key_env: MY_LLM } }");
    const { record, requests, settings } = await oneRow(() => "42", { team, models });
    expect(JSON.parse(record.final_output)).toMatchObject({
      REGION: "north",
      SEARCH_TOKEN: "<key>",
      OPENAI_API_KEY: expect.stringMatching(/^teamtune-/),
    });
    expect(requests[0].headers.authorization).toBe("Bearer sk-provider-one");
    const stored = JSON.stringify(contentsOf(settings.out));
    for (const secret of Object.values(secrets)) expect(stored).not.toContain(secret);
  });

  test.each([
    ["ended with exit code 3", "process.exit(3)"],
    ["was killed by SIGKILL", 'process.kill(process.pid, "SIGKILL")'],
    ["made no call and gave no answer for 2 seconds", "for (;;);"],
  ])("one that %s is tried again at no cost, and its last error lines are shown", async (words, mishap) => {
    const team = commandTeam(
      `const reply = await ask(); if (isFirstTry()) { fs.writeSync(2, "Out of luck.\\n"); ${mishap} } console.log(reply);`,
      { command: ["node", "agent.mjs"] },
    );
    const { notices, onProgress } = listener();
    const { record, requests } = await oneRow(() => "42", {
      team,
      onProgress,
      stallTimeout: 2,
      cache: false,
    });
    expect(record).toMatchObject({ score: 1, error: null, usage: { model_calls: 1 } });
    expect(requests).toHaveLength(1);
    expect(notices).toEqual([expect.stringMatching(new RegExp(`${words}.*\nOut of luck`))]);
  });

  test("a row on which it is always killed has no score, and exit code 75 pauses", async () => {
    const killed = commandTeam(
      'await ask(); if (row.input === "a") process.kill(process.pid, "SIGKILL"); console.log(42);',
    );
    const { result } = await oneRow(() => "42", { team: killed, task: twoRows });
    expect(result).toMatchObject({ status: "completed", mean: 1, failed: 1 });
    expect((await oneRow(() => "42", { team: commandTeam("process.exit(75)") })).result.status).toBe(
      "paused",
    );
  });

  test("one that cannot run leaves no folder, so the same command works once it is mended", async () => {
    const team = commandTeam('await import("./" + "helper.mjs"); console.log(await ask());');
    const out = join(tempDir(), "out");
    const { error } = await oneRow(() => "42", { team, out });
    expect(error).toMatchObject({
      name: "SetupError",
      message: expect.stringContaining("Cannot find module"),
    });
    expect(existsSync(out)).toBe(false);
    writeFileSync(join(dirname(team), "helper.mjs"), "");
    expect((await oneRow(() => "42", { team, out })).result.mean).toBe(1);

    const mistyped = await oneRow(() => "42", { team: commandTeam("", { command: "nodee agent.mjs" }) });
    expect(mistyped.error.message).toMatch(/at command: it did not start \(.*nodee.*not found/);
  });

  test("a daemon that it starts does not hold its answer up", async () => {
    const team = commandTeam(`
      const daemon = (await import("node:child_process")).spawn("sleep", ["60"], { detached: true, stdio: "inherit" });
      daemon.unref();
      console.log(daemon.pid);`);
    const { record } = await oneRow(() => "", { team, stallTimeout: 20 });
    expect(process.kill(Number(record.answer))).toBe(true);
  });

  test("an edit of its script or of its sources is noticed on resume", async () => {
    for (const edited of ["agent.mjs", "rules.txt"]) {
      const team = commandTeam("console.log(await ask())", { sources: "rules.txt" });
      writeFileSync(join(dirname(team), "rules.txt"), "");
      const { settings } = await oneRow(() => "42", { team });
      expect(recordsIn((await run(settings)).out)).toHaveLength(1);
      appendFileSync(join(dirname(team), edited), "\n");
      await expect(run(settings)).rejects.toThrow("a change in the task code or the team");
    }
  });

  test.each(["SIGKILL", "SIGINT"])(
    "neither it nor its own child outlives a teamtune that gets %s",
    async (signal) => {
      const mark = `mark-${tempDir()}`;
      const team = commandTeam(
        `
      (await import("node:child_process")).spawn("node", ["-e", "setInterval(() => {}, 1000)", ${JSON.stringify(mark)}]);
      await ask(); setInterval(() => {}, 1000);`,
        { command: ["node", "agent.mjs", mark] },
      );
      const server = await startModelServer(() => "42");
      const work = teamtune("run", {
        ...inOrderOn(server),
        team,
        task: tempFile("rows.csv", "input,answer\na,42"),
      });
      // The third is teamtune's watcher.
      await vi.waitFor(
        () => expect([server.requests.length, processesWith(mark).length]).toEqual([1, 3]),
        30_000,
      );
      work.kill(signal);
      expect((await work).code).toBe(signal === "SIGINT" ? 130 : null);
      await vi.waitFor(() => expect(processesWith(mark)).toEqual([]), 10_000);
    },
  );
});

test.each([
  [{ command: "x" }, {}, "the program has no roles"],
  [{ command: "x", run: () => 1, roles: { a: "A." } }, {}, "at command: this cannot stand beside run"],
  [{ run: "python agent.py", roles: { a: "A." } }, {}, "write command in place of run"],
  [{ env: { A: "b" }, roles: { a: "A." } }, {}, "at env: this is for a team that is a command"],
  [{ command: "x", roles: { a: { prompt: "A.", members: 2 } } }, {}, "neither members nor notes"],
  [{ command: "x", roles: { a: "A." }, sources: "gone.py" }, {}, "there is no file gone.py"],
  [{ command: "x", roles: { a: "A." } }, { topology: "sequential" }, "Leave --topology out"],
  [{ command: "x", roles: { a: "A." } }, { framework: "langgraph" }, "Leave --framework out"],
])("the team %j with %j is refused", async (team, options, message) => {
  await expect(run({ task: twoRows, team, dryRun: true, ...options })).rejects.toThrow(message);
});

test.each(["agent.ts", "team.yaml", "agent.py"])("the guide shows the example %s as it is", (name) => {
  const read = (...path) => readFileSync(join(ROOT, ...path), "utf8");
  expect(read("docs/own-agent.md")).toContain(read("examples/own-agent", name));
});

test.each([
  ["agent.ts", ["router"]],
  ["graph.ts", ["reader", "router"]],
])("the example %s runs", async (team, roles) => {
  const server = await startModelServer(() => "billing");
  const { result, stderr } = await teamtune(
    "run",
    { ...inOrderOn(server), team, limit: 1 },
    { cwd: join(ROOT, "examples/own-agent") },
  );
  expect(result, stderr).toMatchObject({ mean: 1, notices: [] });
  expect(result.transcript.turns.map(({ role }) => role)).toEqual(roles);
});
