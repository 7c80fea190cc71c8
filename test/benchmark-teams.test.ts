import { writeFileSync } from "node:fs";
import { optimize } from "teamtune";
import { expect, test, vi } from "vitest";
import { BENCHMARKS, invented, jsonLines, replying, runBenchmark } from "./support/benchmarks.ts";
import { teamtune } from "./support/command.ts";
import { contentsOf, readJson, tempDir, tempFile } from "./support/files.ts";
import { REPORTS, subtasksFor, TOPOLOGIES } from "./support/golden.ts";
import { listen } from "./support/listen.ts";
import { startModelServer } from "./support/model-server.ts";
import { add, oneSum, roleIn, toolsIn } from "./support/sums.ts";

test("each published task has the reference's 25 roles, and its prompts need no rows", async () => {
  const out = tempDir();
  await teamtune("prompts export", { out, only: TOPOLOGIES.slice(0, 5) });
  const files = contentsOf(out);
  for (const task of ["gpqa", "math", "hotpotqa", "lcb", "apps"]) {
    expect([task, Object.keys(files).filter((path) => path.includes(`/${task}/`)).length]).toEqual([
      task,
      25,
    ]);
  }
  expect(files["sequential/hotpotqa/retriever.txt"]).toContain(
    "Your tools: wikipedia_search, wikipedia_page.",
  );
  expect(files["sequential/lcb/tester.txt"]).toContain("Your tools: python_exec.");
  expect(files["sequential/lcb/coder.txt"]).not.toContain("Your tools");
});

test.each([
  [
    "hotpotqa",
    "sequential_r10",
    "query_decomposer planner searcher entity_disambiguator retriever evidence_filter reasoner citation_compiler writer* answer_simplifier*",
  ],
  ["lcb", "sequential_r2", "coder* debugger*"],
  ["math", "centralized_r2", "manager* computation_worker"],
  ["gpqa", "sequential_r3", "analyzer solver verifier*"],
])("%s %s has these roles, and the starred ones have the contract", async (task, topology, roles) => {
  const { turns, row } = (await teamtune("prompts show", { task, topology })).result;
  expect(turns.map(({ role, system }) => role + (system.startsWith("PROTECTED") ? "*" : "")).join(" ")).toBe(
    roles,
  );
  expect(row).toBeNull();
});

test.each(Object.keys(BENCHMARKS).flatMap((task) => Object.keys(REPORTS).map((format) => [task, format])))(
  "%s finds the answer after a %s report, on every team",
  async (task, communication) => {
    const records = invented(task, 1);
    const script = (request) =>
      subtasksFor(request) ?? REPORTS[communication] + replying(task, records, "right")(request);
    for (const topology of TOPOLOGIES.slice(1)) {
      const { result } = await runBenchmark(task, script, {
        topology,
        communication,
        teamSize: 2,
        taskOptions: { data: jsonLines(records) },
      });
      expect([topology, result.mean]).toEqual([topology, 1]);
    }
  },
);

test("a run gives means over the rows with an answer, of each measure, and by each tag", async () => {
  const records = invented("hotpotqa", 4).map((record, n) => ({
    ...record,
    type: n === 0 ? "comparison" : "bridge",
  }));
  const replies = ["Answer: Port 0", "Answer: Port", "", "Answer: Port 3"];
  const script = ({ user }) => replies[/question (\d)/.exec(user)[1]];
  const { result } = await runBenchmark("hotpotqa", script, { taskOptions: { data: jsonLines(records) } });
  expect(result).toMatchObject({
    mean: 0.5,
    n_extracted: 3,
    metrics: { em: 0.5 },
    by: { type: { comparison: { n: 1, mean: 1 }, bridge: { n: 3 } } },
  });
  expect(result.mean_extracted).toBeCloseTo(2 / 3);
  expect(result.metrics.f1).toBeCloseTo((1 + 2 / 3 + 0 + 1) / 4, 4);
});

test.each(["paper", "file"])("--splits takes the %s's lists as they are", async (source) => {
  const lists = { train: ["h5", "h1"], validation: ["h2"], test: ["h4", "h0"] };
  vi.stubEnv("TEAMTUNE_GITHUB_RAW_URL", await listen((_, response) => response.end(JSON.stringify(lists))));
  const records = invented("hotpotqa", 6);
  const server = await startModelServer(replying("hotpotqa", records, "right"));
  const options = {
    task: "hotpotqa",
    splits: source === "paper" ? source : tempFile("lists.json", JSON.stringify(lists)),
    ...{ method: "identity", model: "simulated", baseUrl: server.url, out: tempDir() },
  };
  const from = (rows) => ({ ...options, taskOptions: { wikipedia: "offline", data: jsonLines(rows) } });
  const { out } = await optimize(from(records));
  expect(readJson(out, "optimization.json")).toMatchObject({
    training_ids: lists.train,
    validation_ids: lists.validation,
  });
  expect(readJson(out, "test.json").example_ids).toEqual(lists.test);
  // The same rows from another path are the same job.
  expect((await optimize(from(records))).out).toBe(out);
  await expect(optimize(from(records.slice(1)))).rejects.toThrow(
    'The test split names "h0", which is not a row',
  );
});

test("a config names a benchmark by its name, and a folder of that name by its path", async () => {
  const module = tempFile(
    "math/task.ts",
    'export default { name: "mine", load: () => [{ id: "1", input: "a", gold: "b" }] };',
  );
  const cwd = module.replace(/math.task.ts$/, "");
  const shown = async (task) => {
    writeFileSync(`${cwd}teamtune.yaml`, `task: ${task}`);
    return (await teamtune("prompts show", {}, { cwd })).result.task;
  };
  expect([await shown("math"), await shown("./math")]).toEqual(["math", "mine"]);
});

test("a benchmark's folder names its options and rows, and a changed option is refused by name", async () => {
  const taskOptions = { data: jsonLines(invented("gpqa", 2)) };
  const { out } = (await runBenchmark("gpqa", () => "Answer: A", { taskOptions })).result;
  expect(readJson(out, "run.json")).toMatchObject({
    identity: { task_options: { shuffleSeed: 0 } },
    task_facts: { rows: "2 of --data, with 0 left out" },
  });
  const again = runBenchmark("gpqa", () => "", { taskOptions: { ...taskOptions, shuffleSeed: 1 }, out });
  await expect(again).rejects.toThrow("task_options.shuffleSeed was 0, not 1");
});

test("a fact that changes while work is under way is told in its result", async () => {
  let python = "3.11";
  const load = (_, { record }) => {
    record("python", python);
    return [{ id: "q", input: "x", gold: "42" }];
  };
  const { result } = await oneSum(() => "42", { task: { load } });
  python = "3.12";
  const resumed = await oneSum(() => "42", { task: { load }, out: result.out });
  expect([result.notices, resumed.result.notices]).toEqual([
    [],
    [expect.stringMatching(/python 3.11, and went on with 3.12/)],
  ]);
});

test("the last word of a run's progress has its whole mean", async () => {
  const seen = [];
  await runBenchmark("gsm8k", () => "Answer: 2000", {
    taskOptions: { data: jsonLines(invented("gsm8k", 2)) },
    concurrency: 1,
    onProgress: ({ done, score }) => done === 2 && seen.push(score),
  });
  expect(seen).toEqual([0.5]);
});

test("a team file with no roles adds its tools to the benchmark's own roles", async () => {
  const options = {
    topology: "sequential_r2",
    team: { tools: [add] },
    taskOptions: { data: jsonLines(invented("math", 1)) },
  };
  const { requests } = await runBenchmark("math", () => "\\boxed{1}", options);
  expect([roleIn(requests[0]), toolsIn(requests[0])]).toEqual(["computer", ["calculator", "add"]]);
});
