import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { teamtune } from "./support/command.ts";
import { GENERATES, project, SCORES } from "./support/external.ts";
import { tempDir } from "./support/files.ts";
import { standIns } from "./support/sandbox-programs.ts";

const BOTH = `if [[ $MODE != eval ]]; then ${GENERATES}fi\nif [[ $MODE != inference ]]; then ${SCORES}fi\n`;

test("an adapter gets the contract's arguments, and its run is recorded", async () => {
  const p = await project({ demo: { adapter: `echo "$@" > args\n${BOTH}`, limit_supported: true } });
  const { code, result } = await p.run({ judgeModel: "judge", limit: 2 });
  expect([code, result]).toMatchObject([
    0,
    { status: "completed", n: 2, unscored: 1, metrics: { m: { n: 1, mean: 1 } } },
  ]);
  expect(p.read("tasks/demo/args")).toBe(
    `--model simulated --judge-model judge --run-id one --output-dir ${p.folder()} --limit 2\n`,
  );
  expect(p.metadata()).toMatchObject({
    ...{ schema_version: 2, label: "one", task: "demo", inference_model: "simulated", judge_model: "judge" },
    ...{ limit: 2, mode: "both", environment: "modern", exit_code: 0 },
    created_at: expect.stringMatching(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/),
    artifacts: {
      eval: { exists: true, link: "eval_output.json", link_type: "symlink", files: ["scores.json"] },
    },
  });
  expect(p.read("outputs/one/demo/simulated/eval_output.json")).toBe('{"a":1}\n');
});

test("R1: a task on the include path is listed, gated, run and loaded, and the later of two wins", async () => {
  const staged = `run_stage true\n${GENERATES}`;
  const [older, p] = await Promise.all([
    project({ demo: "exit 9" }),
    project({ demo: { adapter: staged, stages: ["inference"] } }),
  ]);
  p.write("registry/tasks/_draft.yaml", "not: [a task");
  const env = {
    CREATIVITYPRISM_INCLUDE_PATH: `:/no/such/folder:${older.root}/registry/tasks`,
    TEAMTUNE_INCLUDE_PATH: `${p.root}/registry/tasks`,
    CREATIVITYPRISM_OUTPUT_ROOT: tempDir(),
  };
  const elsewhere = (command, flags) => teamtune(command, flags, { cwd: tempDir(), env });
  const [listed, all, checked, ran] = await Promise.all([
    elsewhere("run", { listTasks: true }),
    elsewhere("list"),
    elsewhere("check"),
    elsewhere("run", { task: "demo", runId: "far", model: "GPT4.1-mini" }),
  ]);
  expect(listed.result.tasks).toMatchObject([{ name: "demo", display_name: "The demo" }]);
  expect(all.result.external_tasks).toEqual(listed.result.tasks);
  expect([checked.code, ran.code]).toEqual([0, 0]);
  expect((await elsewhere("table", { label: "far" })).stdout).toContain("far,demo,GPT4.1-mini,b,m,,y,\r\n");
});

describe("what is wrong is told before an adapter starts", () => {
  test.each([
    [{ label: undefined }, {}, 2, /needs --label/],
    [{ runId: "two" }, {}, 2, /--run-id is another name for --label/],
    [{ label: "../up" }, {}, 2, /--label cannot be "..\/up"/],
    [{ inferenceOnly: true, evalOnly: true }, {}, 2, /exclude each other/],
    [{ task: "dmeo" }, {}, 5, /no external task "dmeo".*demo, other/],
    [{ task: "all", limit: 1 }, {}, 5, /--limit is not supported by demo, other/],
    [{ evalOnly: true }, { stages: ["inference"] }, 5, /demo.yaml does not have the stage eval/],
    [{}, { use_judge: true }, 5, /demo.yaml.*use_judge/],
    [{}, { stages: ["eval", "eval"] }, 5, /demo.yaml:\d+, at stages: Name each stage once/],
    [{}, { name: "another" }, 5, /demo.yaml:1, at name: "another" is not the file's name/],
    [{}, { distribution: "fetch" }, 5, /fetch needs upstream.commit/],
    [{}, { parser: "export const prase = () => []" }, 5, /parser.mjs:parse did not load.*no function parse/s],
    [{ task: "all" }, { environment: "lab" }, 4, /no environment .*creativityprism-lab/],
  ])("%j with %j", async (flags, keys, code, message) => {
    const p = await project({
      demo: { adapter: "touch ../../started", ...keys },
      other: "touch ../../started",
    });
    expect(await p.run(flags, { CONDA_EXE: "no-conda" })).toMatchObject({
      code,
      stderr: expect.stringMatching(message),
    });
    expect(["started", "outputs"].filter((name) => existsSync(join(p.root, name)))).toEqual([]);
  });
});

test("all runs every task past a failure, and the last failure gives the code", async () => {
  const p = await project({
    a_gone: "",
    b_keyless: "",
    c_fails: `${GENERATES}run_stage sh -c "exit 9"`,
    d_fine: BOTH,
  });
  p.write("registry/tasks/a_gone.yaml", "display_name: A\nfolder: .\nadapter: nowhere.sh");
  p.write("registry/tasks/b_keyless.yaml", "display_name: B\nfolder: .");
  const { code, of } = await p.runAll();
  expect(code).toBe(9);
  expect(of).toMatchObject({
    a_gone: { status: "failed", error: expect.stringMatching(/no adapter .*nowhere.sh/) },
    b_keyless: { error: expect.stringMatching(/b_keyless.yaml has no key adapter/) },
    c_fails: { status: "failed", n: 2, error: expect.stringMatching(/exit 9 .*line 5: sh -c exit 9 failed/) },
    d_fine: { status: "completed", n: 2 },
  });
  expect((await p.run({ task: "a_gone" })).code).toBe(6);
});

test("--dry-run prints the command and writes nothing, also from either kind of config", async () => {
  const p = await project({ demo: { adapter: "exit 9", limit_supported: true, environment: "unbuilt" } });
  p.write(
    "week 1.json",
    JSON.stringify({
      task: "demo",
      inference_model: "GPT4.1-mini",
      judge_model: "Qwen2.5-7B",
      limit: 3,
      by: "me",
    }),
  );
  p.write("configs/ours.yaml", "task: demo\nlabel: two\nmodel: GPT4.1-mini\neval-only: true");
  const [theirs, ours, clash] = await Promise.all([
    p.command("run", { config: "week 1.json", dryRun: true, inferenceOnly: true }),
    p.command("run", { config: "configs/ours.yaml", dryRun: true }),
    p.command("run", { config: "week 1.json", limit: 2 }),
  ]);
  expect(theirs.result.command).toMatch(
    /^\[demo\] bash \S+demo.sh --model GPT4.1-mini --judge-model Qwen2.5-7B --run-id 'week 1' --output-dir '.*' --limit 3 --inference-only$/,
  );
  expect(ours.result.command).toMatch(/--run-id two .* --eval-only$/);
  expect(clash.code).toBe(2);
  expect(existsSync(join(p.root, "outputs"))).toBe(false);
});

test("R8, R9: stdin ends at once, and any output shows while the adapter runs", async () => {
  const adapter = `cat; cat /dev/stdin; printf 'caf\\xc3\\xa9 \\xff \\033[2J…'; echo aside > /dev/stderr
    until [[ -e seen ]]; do sleep 0.05; done\necho\n${BOTH}`;
  const p = await project({ demo: adapter });
  const running = p.run();
  await vi.waitFor(() => expect(running.stderr()).toMatch(/café \ufffd …/), 60_000);
  p.write("tasks/demo/seen", "");
  expect((await running).code).toBe(0);
  expect(p.read("outputs/one/demo/simulated/attempts/1/adapter.log")).toMatch(/aside/);
});

describe("an adapter that is stopped", () => {
  const waits = `trap 'touch cleaned' EXIT\nsleep 600 &\necho $! > stray\n${GENERATES}echo waiting; wait`;
  const isAlive = (p) =>
    /^\s*[^Z\s]/.test(
      spawnSync("sh", ["-c", `cut -d' ' -f3 /proc/${p.read("tasks/demo/stray").trim()}/stat`]).stdout,
    );

  test.each([
    ["--adapter-timeout", { adapterTimeout: 2 }, 124],
    ["Ctrl-C", {}, 130],
  ])("by %s cleans up, leaves nothing running, and keeps what it announced", async (_, flags, code) => {
    const p = await project({ demo: waits });
    const running = p.run(flags);
    await vi.waitFor(() => expect(running.stderr()).toContain("waiting"), 60_000);
    if (code === 130) running.kill("SIGINT");
    expect((await running).code).toBe(code);
    expect(existsSync(join(p.root, "tasks/demo/cleaned"))).toBe(true);
    expect(isAlive(p)).toBe(false);
    expect((await p.rows({ task: join(p.root, "registry/tasks/demo.yaml") })).rows).toEqual([
      "a=x:null",
      "b=y:null",
    ]);
  });

  test("is not waited for through a server that it left running", async () => {
    const p = await project({ demo: `sleep 600 &\necho $! > stray\n${BOTH}` });
    expect((await p.run()).code).toBe(0);
    await vi.waitFor(() => expect(isAlive(p)).toBe(false));
  });
});

test("--slurm writes a script that does the same run, and tells a failed submission", async () => {
  const p = await project({
    demo: { adapter: BOTH, slurm: { cpus_per_task: 4, time: "1:00:00", output: null } },
  });
  const flags = { slurm: true, slurmOverride: ["time=2:00:00", "comment=two words"], inferenceOnly: true };
  const withSbatch = (sbatch) => p.run(flags, { PATH: `${standIns({ sbatch })}:${process.env.PATH}` });
  expect((await withSbatch('sh "$2" >&2 && echo "77;cluster"')).result).toMatchObject({
    status: "submitted",
    job: "77",
  });
  expect(p.read("outputs/one/demo/simulated/job.sbatch").match(/^#SBATCH.*/gm)).toEqual(
    ["job-name=demo-one", "cpus-per-task=4", "time=2:00:00", 'comment="two words"'].map(
      (line) => `#SBATCH --${line}`,
    ),
  );
  expect((await p.rows()).rows).toEqual(["a=x:null", "b=y:null"]);
  expect(await withSbatch("echo no such partition >&2; exit 1")).toMatchObject({
    code: 7,
    stderr: expect.stringMatching(/no such partition/),
  });
});

test("a built-in task keeps its name without a label, and optimize says why it takes no external task", async () => {
  const p = await project({ math: BOTH, demo: BOTH });
  const [builtIn, external, tuned] = await Promise.all([
    p.command("run", { task: "math", help: true }),
    p.run({ dryRun: true }),
    p.command("optimize", { task: "demo" }),
  ]);
  expect(builtIn.stdout).toContain("--topology");
  expect(external.result.command).toMatch(/^\[math\]/);
  expect(tuned).toMatchObject({ code: 2, stderr: expect.stringMatching(/demo is an external task/) });
});

test("R12: the gate takes any command with no key or network, and names each task's fault", async () => {
  const [generate, judge] = ['run_stage ./any "$MODEL" $LIMIT\n', 'run_stage Rscript x.R "$JUDGE"\n'];
  const staged = `[[ $MODE == eval ]] || ${generate}[[ $MODE == inference ]] || ${judge}`;
  const p = await project({
    fine: { adapter: staged, uses_judge: true, limit_supported: true },
    generates: {
      adapter: `${generate}! "$TEAMTUNE_NODE" main.mjs "$MODEL"`,
      script: "await getClient(model).generate('hi')",
      stages: ["inference"],
    },
    modeless: { adapter: generate + generate },
    crashes: `${generate}false`,
    one_stage: generate,
    hidden_judge: staged,
    unused_judge: { adapter: generate + generate, uses_judge: true },
    no_limit: { adapter: "run_stage a\nrun_stage b", limit_supported: true },
    copies: 'cp "$REPO_ROOT/api_keys.json" .',
    unparsed: { adapter: generate + generate, loader_parser: null },
    prepares: {
      adapter: `[[ $MODE == eval ]] || { run_stage prepare; run_stage go "$JUDGE"; }\n[[ $MODE == inference ]] || run_stage score`,
    },
    windows: "",
    unported: "",
    typo: { adapter: staged, stage: ["eval"] },
  });
  p.write("registry/adapters/windows.sh", 'source "$TEAMTUNE_ADAPTER_LIB"\r\n');
  p.write("registry/adapters/unported.sh", 'source "$(dirname "$0")/_common.sh"\n');
  const { code, result } = await p.command(
    "check",
    { model: "simulated", baseUrl: p.server.url, judgeModel: "judge" },
    { OPENAI_BASE_URL: p.server.url },
  );
  expect(code).toBe(5);
  expect(result.findings.filter(({ confirmed }) => confirmed).map(({ subject }) => subject)).toEqual([
    "fine",
    "generates",
    "modeless",
    "prepares",
  ]);
  expect(result.findings).toContainEqual({
    subject: "modeless",
    confirmed: false,
    detail: expect.stringMatching(/--eval-only leaves no command out/),
  });
  expect(Object.fromEntries(result.faults.map(({ task, error }) => [task, error]))).toEqual({
    crashes: expect.stringMatching(/dry run of .*crashes.sh failed with exit 1.*line 5: false/s),
    one_stage: expect.stringMatching(/declares 2 stages.*shows 1 command/),
    hidden_judge: expect.stringMatching(/uses_judge: false, but an eval command names the judge/),
    unused_judge: expect.stringMatching(/uses_judge: true, but no eval command/),
    no_limit: expect.stringMatching(/ignores --limit/),
    copies: expect.stringMatching(/copies the key file/),
    unparsed: expect.stringMatching(/names no loader_parser/),
    windows: expect.stringMatching(/Windows line ends/),
    unported: expect.stringMatching(/Change that line to: source/),
    typo: expect.stringMatching(/typo.yaml.*"stage"/),
  });
  expect(p.server.requests).toEqual([]);
  expect(existsSync(join(p.root, "outputs"))).toBe(false);
});
