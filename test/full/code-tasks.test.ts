import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { optimize, run } from "teamtune";
import { describe, expect, test, vi } from "vitest";
import { apps } from "../../src/tasks/benchmarks/apps/problems.ts";
import { liveCodeBench } from "../../src/tasks/benchmarks/lcb/problems.ts";
import { LCB_PROGRAMS } from "../support/code-programs.ts";
import { appsRow, asLines, block, lcbRow, pickled, rowsFile, serveFiles } from "../support/code-rows.ts";
import { ROOT, teamtune } from "../support/command.ts";
import { contentsOf, readJson, readLines, tempDir } from "../support/files.ts";
import { subtasksFor, TOPOLOGIES } from "../support/golden.ts";
import { startModelServer } from "../support/model-server.ts";
import { processesWith, python, standIns } from "../support/sandbox-programs.ts";

const DATA = join(ROOT, "../shared/data");
const DOUBLE = "print(2 * int(input()))";

/** Runs a task on a simulated model. */
async function play(task, script, taskOptions, options = {}) {
  const server = await startModelServer(script);
  const notices = [];
  const settings = { task, taskOptions, model: "simulated", baseUrl: server.url, out: tempDir(), ...options };
  const result = await run({ ...settings, onProgress: ({ text }) => text && notices.push(text) });
  const rows = readLines(settings.out, "predictions.jsonl");
  const scores = Object.fromEntries(rows.map(({ id, score }) => [id, score]));
  return { result, rows, scores, notices: notices.join("\n"), server, settings };
}

/** A model that knows a program for each question, whatever its role. */
const knowing = (pairs) => (request) => {
  const said = request.messages.map(({ content }) => content).join("\n");
  return (
    subtasksFor(request) ??
    `${block(pairs.find(([question]) => said.includes(question.trim()))[1])}\nTERMINATE`
  );
};

/** The prediction for one program on one invented row. */
const judged = async (task, row, program, options) =>
  (await play(task, () => block(program), { data: rowsFile(row), ...options })).rows[0];

const all = (ids, score) => Object.fromEntries(ids.map((id) => [id, score]));

describe("on real rows", () => {
  const lcbRows = readLines(DATA, "lcb/test.jsonl");
  const appsRows = ["test", "train"].flatMap((split) =>
    readLines(DATA, `apps/${split}.jsonl`).map((row) => ({ ...row, split })),
  );
  // Row 4's first solution has `return` at its top level, which works only in APPS's own harness.
  const solutionOf = (row) => JSON.parse(row.solutions || "[]")[row.problem_id === 4 ? 1 : 0];
  const lcbModel = knowing(
    lcbRows.map((row) => [row.question_content, LCB_PROGRAMS[row.question_id] ?? "print(0)"]),
  );
  const appsModel = knowing(appsRows.map((row) => [row.question, solutionOf(row) ?? "print(0)"]));

  /** Only one row has its private tests, so the others' public ones stand in. */
  function serveLcb() {
    const rows = lcbRows.map((row) =>
      row.private_test_cases === "[]" ? { ...row, private_test_cases: pickled(row.public_test_cases) } : row,
    );
    const files = liveCodeBench.hub.files.map((file, n) => [file, asLines(rows.slice(2 * n, 2 * n + 2))]);
    return serveFiles(liveCodeBench.hub, Object.fromEntries(files));
  }

  /** With `id` for `problem_id`, as in the Hub's raw file. */
  function serveApps() {
    const rows = appsRows
      .filter(({ split }) => split === "test")
      .map(({ problem_id: id, ...row }) => ({ id, ...row }));
    return serveFiles(apps.hub, { "test.jsonl": asLines(rows) });
  }

  test("lcb: right programs pass, by stdin and by call, and the others fail", async () => {
    await serveLcb();
    const { scores, rows } = await play("lcb", lcbModel);
    expect(scores).toEqual({ ...all(Object.keys(LCB_PROGRAMS), 1), abc387_f: 0, 3674: 0 });
    expect(rows[0].details).toEqual({ pass: 4, total: 4, pass_rate: 1, em: 1 });
  });

  test("lcb: rows with no private tests are left out, and counted", async () => {
    const { scores, notices } = await play("lcb", lcbModel, { data: join(DATA, "lcb") });
    expect(scores).toEqual({ "1873_A": 1 });
    expect(notices).toMatch(/in bubblewrap.*Left out 10 rows/s);
  });

  test("apps: the data set's own solutions pass, and the other rows fail", async () => {
    await serveApps();
    const { scores, rows } = await play("apps", appsModel);
    expect(rows).toHaveLength(16);
    expect(scores).toEqual({ ...all(Object.keys(scores), 0), ...all([1, 2, 3, 4, 5, 4136], 1) });
    expect(rows[0].details.total).toBe(20);
    const train = await play("apps", appsModel, { data: join(DATA, "apps/train.jsonl") });
    expect(train.scores).toEqual(all([1, 111, 2287, 2404, 4184], 1));
  });

  test.each(TOPOLOGIES)(
    "a right program scores 1 and a wrong one 0, in a team that is %s",
    async (topology) => {
      const wrong = () => `${block("print(-7)")}\nTERMINATE`;
      await serveLcb();
      const lcb = (model) => play("lcb", model, {}, { topology, only: ["1873_A", "3720"] });
      expect((await lcb(lcbModel)).scores).toEqual({ "1873_A": 1, 3720: 1 });
      expect((await lcb(wrong)).scores).toEqual({ "1873_A": 0, 3720: 0 });
      const data = join(DATA, "apps/train.jsonl");
      const apps = (model) => play("apps", model, { data }, { topology, only: ["111", "2404"] });
      expect((await apps(appsModel)).scores).toEqual({ 111: 1, 2404: 1 });
      expect((await apps(wrong)).scores).toEqual({ 111: 0, 2404: 0 });
    },
  );
});

describe("scoring", () => {
  const doubling = lcbRow(
    "d",
    [1, 2, 3, 4].map((n) => [`${n}`, `${2 * n}`]),
  );

  test("it stops at the first failure and shows it, and --max-tests-per-row cuts the tests", async () => {
    const program = "print(min(6, 2 * int(input())))";
    expect(await judged("lcb", doubling, program)).toMatchObject({
      score: 0,
      details: { pass: 3, total: 4 },
      feedback: expect.stringMatching(
        /passed 3 of 4 tests.*Input:\n```\n4\n.*Expected:\n```\n8\n.*Actual:\n```\n6\n/s,
      ),
    });
    expect((await judged("lcb", doubling, program, { maxTestsPerRow: 3 })).score).toBe(1);
  });

  test("the right output does not excuse a crash, and the traceback is the program's own", async () => {
    const { score, feedback } = await judged(
      "lcb",
      doubling,
      `from __future__ import annotations\n${DOUBLE}\n1 / 0`,
    );
    expect(score).toBe(0);
    expect(feedback).toMatch(
      /exited with code 1.*last\):\n {2}File "program.py", line 3.*ZeroDivisionError/s,
    );
  });

  test("a time-out is named, and the reference's variable sets the limit", async () => {
    vi.stubEnv("APPS_TEST_TIMEOUT_S", "0.5");
    const row = appsRow(0, { inputs: ["1"], outputs: ["2"] });
    expect((await judged("apps", row, "while True: pass")).feedback).toContain("the time limit of 0.5 s");
  });

  test("a call takes large and exact arguments, and neither prints nor a main block disturb it", async () => {
    const huge = "9".repeat(5000);
    const many = JSON.stringify(Array(100_000).fill(1));
    const row = lcbRow("c", [[`${huge}\n${many}\n1.0`, `[1${"0".repeat(5000)}, 100000, "float"]`]], {
      call: "f",
    });
    const program = `def f(n, ones, x):
    print("thinking")
    return n + 1, len(ones), type(x).__name__
if __name__ == "__main__":
    input()`;
    expect(await judged("lcb", row, program)).toMatchObject({ score: 1 });
    expect((await judged("lcb", row, "def g(): pass")).feedback).toContain("nor a function f");
  });

  test("apps reads a call's arguments from a string, and marks a lenient pass", async () => {
    const row = appsRow(0, {
      fn_name: "f",
      inputs: ["[3]", "(1, 2)", "abc", 5],
      outputs: [[3], "[1, 2]", "abc", 5],
    });
    expect(await judged("apps", row, "f = lambda x: x")).toMatchObject({ score: 1 });
    const reversing = await judged("apps", row, "f = lambda x: x if type(x) is int else x[::-1]");
    expect(reversing).toMatchObject({ score: 1, metrics: { lenient: 1 } });
  });

  test("apps scores 0 where inputs and outputs do not pair up", async () => {
    const row = appsRow(0, { inputs: ["1", "2"], outputs: ["2"] });
    expect(await judged("apps", row, DOUBLE)).toMatchObject({
      score: 0,
      feedback: expect.stringContaining("unequal"),
    });
  });

  test("the last block that parses is the answer", async () => {
    const data = rowsFile(doubling);
    const answerTo = async (reply) => (await play("lcb", () => reply, { data })).rows[0];
    expect(await answerTo(`${block(DOUBLE)}\nIt prints:\n${block("2 and so on")}`)).toMatchObject({
      answer: DOUBLE,
      score: 1,
    });
    expect(await answerTo(block("print("))).toMatchObject({
      answer: null,
      score: 0,
      feedback: expect.stringContaining("parses"),
    });
  });

  test("the expected output is nowhere in the sandbox, and in no file of a passing run", async () => {
    const program = `import glob, os
seen = repr([os.environ, sys.argv, [open(name).read() for name in glob.glob("*") + ["/proc/self/cmdline"]]])
print("leaked" if "24-neddih"[::-1] in seen else "hidden-%d" % 42)`;
    const { scores, settings } = await play("lcb", () => block(program), {
      data: rowsFile(lcbRow("a", [["", "hidden-42"]])),
    });
    expect(scores).toEqual({ a: 1 });
    const stored = Object.values(contentsOf(settings.out)).join();
    expect([stored.includes("hidden-42"), stored.includes(settings.taskOptions.data)]).toEqual([
      false,
      false,
    ]);
  });

  test("a job tunes the prompt from the failing test that it is shown", async () => {
    const rows = Array.from({ length: 9 }, (_, id) => lcbRow(`${id}`, [["21", "42"]]));
    const server = await startModelServer(({ system, user }) => {
      if (system !== undefined) return block(system.includes("Double it") ? DOUBLE : "print(input())");
      return `\`\`\`\n${/Expected:\W+n?42/.test(user) ? "Double it." : "Try."}\n\`\`\``;
    });
    const settings = { model: "simulated", baseUrl: server.url, out: tempDir(), splits: "3/3/3", budget: 12 };
    await optimize({ task: "lcb", taskOptions: { data: rowsFile(...rows) }, ...settings });
    expect(Object.values(contentsOf(join(settings.out, "prompts"))).join()).toContain("Double it.");
  });
});

describe("python_exec", () => {
  const data = () => rowsFile(lcbRow("a", [["1", "2"]]));
  const calling =
    (...calls) =>
    ({ messages }) =>
      messages.at(-1).role === "tool"
        ? block(DOUBLE)
        : { toolCalls: calls.map((args) => ["python_exec", args]) };

  test("it returns both streams clipped, the exit code, or the limit that was met", async () => {
    const script = calling(
      { code: "import sys\nprint(input())\nsys.exit('bad')", stdin: "in" },
      { code: "print('x' * 9000)", timeout_s: 9999 },
      { code: "while True: pass", timeout_s: 0.3 },
    );
    const { server, scores } = await play("lcb", script, { data: data() });
    expect(
      server.requests
        .at(-1)
        .messages.slice(-3)
        .map(({ content }) => content),
    ).toEqual([
      "stdout:\nin\n\nstderr:\nbad\n\nexit_code: 1",
      expect.stringMatching(/^stdout:\nx{2200}\n\[\.\.\. 5001 characters left out/),
      "ERROR: The program ran past the time limit of 0.3 s.",
    ]);
    expect(scores).toEqual({ a: 1 });
  });

  test.each(["the tool", "extraction", "scoring"])(
    "a sandbox that breaks before %s pauses the run, which then resumes",
    async (step) => {
      const folder = tempDir();
      const [broken, armed] = [join(folder, "broken"), join(folder, "armed")];
      const [real, python3] = [
        python("import shutil; print(shutil.which('bwrap'))"),
        python("import sys; print(sys.executable)"),
      ];
      const bwrap = `if [ -e ${broken} ]; then echo 'bwrap: No room' >&2; exit 1; fi
if [ -e ${armed} ]; then : > ${broken}; fi
exec ${real} "$@"`;
      vi.stubEnv("PATH", standIns({ bwrap, python3: `exec ${python3} "$@"` }));
      const script = (request) => {
        writeFileSync(step === "scoring" ? armed : broken, "");
        return step === "the tool" ? calling({ code: "1" })(request) : block(DOUBLE);
      };
      const { result, scores, server, settings } = await play("lcb", script, { data: data() });
      expect(result).toMatchObject({
        status: "paused",
        error: expect.stringContaining("did not start: bwrap: No room"),
      });
      expect(scores).toEqual({ a: null });
      for (const file of [broken, armed].filter((file) => existsSync(file))) rmSync(file);
      server.script = () => block(DOUBLE);
      expect(await run(settings)).toMatchObject({ status: "completed", mean: 1 });
    },
  );

  test.each([
    ["SIGINT", "bubblewrap"],
    ["SIGKILL", "bubblewrap"],
    ["SIGKILL", "none"],
  ])("after %s, nothing is left running under %s, and no score is stored", async (signal, sandbox) => {
    const seconds = `40.${process.pid}`;
    const server = await startModelServer(() =>
      block(`import subprocess\nsubprocess.run(["sleep", "${seconds}"])`),
    );
    const flags = {
      task: "lcb",
      data: data(),
      sandbox,
      model: "simulated",
      baseUrl: server.url,
      out: tempDir(),
    };
    const command = teamtune("run", { ...flags, testTimeout: 60 }, { env: { TMPDIR: tempDir() } });
    await expect.poll(() => processesWith(seconds), { timeout: 20_000 }).toHaveLength(1);
    command.kill(signal);
    const { stderr, code } = await command;
    expect(code).toBe(signal === "SIGINT" ? 130 : null);
    await expect.poll(() => processesWith(seconds), { timeout: 3000 }).toEqual([]);
    expect(contentsOf(flags.out)["records.jsonl"] ?? "").not.toContain("score");
    expect(stderr.includes("with no sandbox")).toBe(sandbox === "none");
  });
});

test("only a job under --preset paper stops at three tests, and its result says so", async () => {
  const tests = [1, 2, 3].map((n) => [`${n}`, `${2 * n}`]);
  const rows = [..."abcdefgh"].map((id) => lcbRow(id, [...tests, ["4", "nine"]]));
  const { result, settings } = await play(
    "lcb",
    () => block(DOUBLE),
    { data: rowsFile(...rows) },
    { preset: "paper" },
  );
  expect(result).toMatchObject({ mean: 0, notices: [] });
  const job = (preset) => optimize({ ...settings, method: "identity", preset, out: tempDir() });
  expect(await job(undefined)).toMatchObject({ baseline_mean: 0, notices: [] });
  expect(await job("paper")).toMatchObject({
    baseline_mean: 1,
    notices: [expect.stringContaining("--max-tests-per-row 3")],
  });
});

test("a program may raise its own limit on the stack, and the folder names the sandbox", async () => {
  const program = `import resource\nresource.setrlimit(resource.RLIMIT_STACK, (2**29, resource.getrlimit(resource.RLIMIT_STACK)[1]))\nprint(resource.getrlimit(resource.RLIMIT_STACK)[1])`;
  const outside = python("import resource; print(resource.getrlimit(resource.RLIMIT_STACK)[1])");
  const { result } = await play("lcb", () => block(program), {
    data: rowsFile(lcbRow("a", [["", outside]])),
  });
  expect(result.mean).toBe(1);
  expect(readJson(result.out, "run.json").task_facts.sandbox).toMatch(
    /^bubblewrap \(Python 3[\d.]+, modules \w{8}\)$/,
  );
});
