import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { optimize, run, sweep } from "teamtune";
import { beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { ROOT, teamtune } from "../support/command.ts";
import { readJson, readLines, tempDir } from "../support/files.ts";
import { TOPOLOGIES } from "../support/golden.ts";
import { inOrderOn, startModelServer } from "../support/model-server.ts";
import { python, standIns } from "../support/sandbox-programs.ts";
import {
  agent,
  commit,
  git,
  installForSwe,
  MEND,
  replace,
  rowsFile,
  shell,
  shopProject,
  toolResults,
} from "../support/swe.ts";

let home;
let pythonEnv;
beforeAll(() => {
  installForSwe();
  home = mkdtempSync(join(tmpdir(), "teamtune-test-"));
  pythonEnv = join(home, "venv");
  execFileSync("python3", ["-m", "venv", "--without-pip", pythonEnv]);
  const install = ["install", "--quiet", "pip", "pytest"];
  execFileSync("python3", ["-m", "pip", "--python", join(pythonEnv, "bin", "python"), ...install]);
  return () => rmSync(home, { recursive: true, force: true });
}, 600_000);
// One cache, so that swebench is installed once.
beforeEach(() => void vi.stubEnv("TEAMTUNE_CACHE_DIR", join(home, "cache")));

/** Runs a row once for each case, under the case's name. A case has its agent's calls, and what differs in its row. */
async function play(row, cases, taskOptions, more = {}) {
  const rows = Object.entries(cases).map(([id, { calls, text, ...own }]) => ({
    ...row,
    instance_id: id,
    ...own,
  }));
  const idIn = ({ messages }) => /Issue (\S+)\. The/.exec(messages[1].content)[1];
  const server = await startModelServer((request) => {
    const { calls = [], text } = cases[idIn(request)];
    return agent(calls, text)(request);
  });
  const options = { data: rowsFile(...rows), ...taskOptions };
  const result = await run({
    task: "swe",
    taskOptions: options,
    ...inOrderOn(server),
    concurrency: 2,
    ...more,
  });
  const byId = Object.fromEntries(readLines(result.out, "predictions.jsonl").map((line) => [line.id, line]));
  const scores = Object.fromEntries(Object.values(byId).map(({ id, score }) => [id, score]));
  return { result, byId, scores, server, asked: [...new Set(server.requests.map(idIn))].sort() };
}

const BREAK = replace("shop.py", "title", "upper");

describe("your own rows, in a ready environment", () => {
  const shop = (more) => {
    const repo = tempDir();
    return [shopProject(repo), { repo, pythonEnv, ...more }];
  };

  test.each(TOPOLOGIES)(
    "on %s, the right patch is resolved and one that breaks a test is not",
    async (topology) => {
      const [row, taskOptions] = shop();
      const cases = { right: { calls: [MEND] }, breaking: { calls: [MEND, BREAK] } };
      const { scores, byId, result } = await play(row, cases, taskOptions, { topology, teamSize: 2 });
      expect(scores).toEqual({ right: 1, breaking: 0 });
      expect(byId.right.answer).toBe(row.patch);
      expect(result.metrics).toEqual({ resolved_rate: 0.5, f2p_rate: 1, p2p_rate: 0.75 });
      expect(byId.breaking.feedback).toContain(
        "Tests that passed before now fail: test_shop.py::test_label.",
      );
    },
  );

  test("nothing but a mend is resolved", async () => {
    const [row, taskOptions] = shop();
    const write = (path, content) => ["file_write", { path, content }];
    const { scores, byId, result } = await play(
      row,
      {
        empty: {},
        shaped: { text: `\`\`\`diff\n${row.patch}\`\`\`` },
        beside: { calls: [replace("docs/notes.txt", "One", "Uno")] },
        ownTests: {
          calls: [
            BREAK,
            write("test_total.py", "def test_total(): pass\n"),
            replace("test_shop.py", '"Tea"', '"TEA"'),
          ],
        },
      },
      taskOptions,
    );
    expect(scores).toEqual({ empty: 0, shaped: 0, beside: 0, ownTests: 0 });
    expect(byId.shaped.feedback).toContain("no file in the checkout was changed");
    expect(byId.ownTests.details).toMatchObject({
      f2p_failures: row.FAIL_TO_PASS,
      p2p_failures: ["test_shop.py::test_label"],
    });
    expect(readFileSync(join(result.out, "eval_logs", "beside.log"), "utf8")).toContain("assert 2 == 3");
    expect(readLines(result.out, "swebench_predictions.jsonl")[0].model_patch).toBe("");
  });

  test("a row that its environment cannot judge is an error with its reason, and costs no call", async () => {
    const [row, taskOptions] = shop();
    const { scores, byId, result, asked } = await play(
      row,
      {
        sound: { calls: [MEND] },
        lacking: { test_patch: row.test_patch.replace("from shop", "from absent") },
        solved: { FAIL_TO_PASS: ["test_shop.py::test_label"] },
        stale: { patch: row.patch.replace("-    return sum", "-    return max") },
        lost: { base_commit: "f".repeat(40) },
      },
      taskOptions,
    );
    expect(scores).toEqual({ sound: 1, lacking: null, solved: null, stale: null, lost: null });
    expect(result).toMatchObject({ mean: 1, failed: 4 });
    expect(asked).toEqual(["sound"]);
    expect(byId.lacking.error).toMatch(/own patch fails in this environment.*test_total.py/s);
    expect(byId.solved.error).toContain("pass with no patch");
    expect(byId.stale.error).toContain("The patch does not apply");
    expect(byId.lost.error).toContain("has no commit");
  });

  test("a patch is not resolved by tests other than the row's, nor scored on a full disk", async () => {
    const [own, taskOptions] = shop();
    const { repo } = taskOptions;
    git(repo, "checkout", "--quiet", own.base_commit);
    git(repo, "mv", "test_shop.py", "test_moved.py");
    commit(repo, {
      "test_moved.py": `${git(repo, "show", "HEAD:test_shop.py")}def test_total():\n    assert total([1])\n`,
    });
    const moved = {
      test_patch: git(repo, "diff", "HEAD~", "HEAD"),
      FAIL_TO_PASS: ["test_moved.py::test_total"],
    };
    git(repo, "checkout", "--quiet", own.base_commit);
    commit(repo, {
      "data/a.txt": "a\n",
      "test_shop.py": "import shop\ndef test_empty(): assert shop.total([1])\n",
    });
    const changed = {
      test_patch: git(repo, "diff", "HEAD~", "HEAD"),
      FAIL_TO_PASS: ["test_shop.py::test_empty"],
    };

    const row = { ...own, repo: "psf/requests", version: "2.9", PASS_TO_PASS: [] };
    const write = (path, content) => ["file_write", { path, content }];
    const cases = {
      renamed: { ...moved, calls: [write("test_moved.py", "def test_total(): pass\n")] },
      mended: { ...moved, calls: [MEND, write("test_moved.py", "def test_mine(): pass\n")] },
      blocked: { ...changed, calls: [shell("ln -s docs data")] },
      full: { calls: [replace("shop.py", "sum(prices[1:])", "open('/dev/full', 'wb', 0).write(b'x')")] },
    };
    const { scores } = await play(row, cases, taskOptions);
    expect(scores).toEqual({ renamed: 0, mended: 1, blocked: 0, full: null });
  });

  test("--summary lists the rows whose own patch fails, here with no sandbox", async () => {
    const [row, taskOptions] = shop({ sandbox: "none" });
    const data = rowsFile(row, {
      ...row,
      instance_id: "slow",
      test_patch: row.test_patch.replace("from shop import total", "import time; time.sleep(99)"),
    });
    const { result } = await teamtune("run", {
      task: "swe",
      ...taskOptions,
      data,
      testTimeout: 4,
      summary: true,
    });
    expect(result).toMatchObject({
      n: 2,
      by: { repo: { "acme/shop": 2 } },
      facts: { harness: "swebench==4.1.0" },
    });
    expect(result.failing_gold).toEqual([
      { id: "slow", score: null, reason: expect.stringContaining("time limit of 4 s") },
    ]);
  });

  test("tests reach the network only under --test-network", async () => {
    const [row, taskOptions] = shop();
    const { port } = new URL((await startModelServer(() => "")).url);
    const connect = `import socket; socket.create_connection(("127.0.0.1", ${port})); from shop`;
    const cases = { online: { calls: [MEND], test_patch: row.test_patch.replace("from shop", connect) } };
    await expect(play(row, cases, taskOptions)).rejects.toThrow("need --test-network");
    expect((await play(row, cases, { ...taskOptions, testNetwork: true })).scores).toEqual({ online: 1 });
  });

  test("a job scores by the tests too, and writes predictions for both sides", async () => {
    const [row, taskOptions] = shop();
    const data = rowsFile(...["a", "b", "c"].map((id) => ({ ...row, instance_id: id })));
    const server = await startModelServer(agent([MEND, BREAK]));
    const job = { task: "swe", method: "identity", splits: "1/1/1", ...inOrderOn(server) };
    const result = await optimize({ ...job, taskOptions: { ...taskOptions, data } });
    expect(result.baseline_mean).toBe(0);
    for (const side of ["baseline", "deployed"])
      expect(readLines(result.out, side, "swebench_predictions.jsonl")[0].model_patch).toContain("upper");
    await expect(
      optimize({ ...job, out: tempDir(), taskOptions: { ...taskOptions, data, skipEval: true } }),
    ).rejects.toMatchObject({ name: "SetupError" });
  });
});

describe("psf__requests-2931, on the source release 2.9.0", () => {
  test("in an environment built to swebench's spec, its own patch is resolved and others are not", async () => {
    const downloads = tempDir();
    execFileSync("python3", [
      "-m",
      "pip",
      "download",
      "--quiet",
      "--no-deps",
      "--no-binary",
      "requests",
      "--dest",
      downloads,
      "requests==2.9.0",
    ]);
    const repo = tempDir();
    execFileSync("tar", [
      "-xzf",
      join(downloads, "requests-2.9.0.tar.gz"),
      "--strip-components=1",
      "--no-same-owner",
      "-C",
      repo,
    ]);
    const real = readLines(ROOT, "../shared/data/swe/test.jsonl").find(
      ({ instance_id }) => instance_id === "psf__requests-2931",
    );
    const needsNetwork = (test) => /connect_timeout|timeout_connect/.test(test);
    const row = {
      ...real,
      base_commit: commit(repo, { ".gitignore": "*.egg-info\n*.pyc\nbuild/\n" }),
      PASS_TO_PASS: JSON.parse(real.PASS_TO_PASS).filter((test) => !needsNetwork(test)),
    };
    expect(row.PASS_TO_PASS).toHaveLength(82);

    // The row's patch has two hunks. With only the first, its new test passes and an old one breaks.
    const first = replace(
      "requests/models.py",
      "            return to_native_string(data)",
      "            return data",
    );
    const line = "        enc_params = self._encode_params(params)";
    const second = replace(
      "requests/models.py",
      line,
      `        if isinstance(params, (str, bytes)):\n            params = to_native_string(params)\n\n${line}`,
    );
    const tryIt = shell(
      `python -c "import sys, requests; print(sys.version[:3], requests.models.PreparedRequest._encode_params(b'a'))"`,
    );
    const { scores, byId, result, server } = await play(
      row,
      {
        empty: {},
        half: { calls: [first] },
        shaped: { text: real.patch },
        whole: { calls: [first, second, tryIt] },
      },
      { repo, eval: "local" },
      { concurrency: 1 },
    );
    expect(scores).toEqual({ empty: 0, half: 0, shaped: 0, whole: 1 });
    expect(toolResults(server)[2]).toContain("3.9 b'a'");
    expect(byId.whole.answer.replace(/^index .*\n|(?<=^@@.*@@).*/gm, "")).toBe(
      real.patch.replace(/(?<=^@@.*@@).*/gm, ""),
    );
    expect(byId.half.details).toMatchObject({
      f2p_failures: [],
      p2p_failures: ["test_requests.py::TestRequests::test_params_bytes_are_encoded"],
    });
    expect(readJson(result.out, "run.json").task_facts.sandbox).toBe("a local environment, under bubblewrap");
    expect(readdirSync(join(home, "cache/scratch"))).toEqual([]);
  });
});

describe("a built environment", () => {
  const withPrograms = (scripts) => vi.stubEnv("PATH", `${standIns(scripts)}:${process.env.PATH}`);
  // A copy of the ready one saves the time of conda's.
  const micromamba = `while [ "$1" != --prefix ]; do shift; done; /bin/cp -a "$READY" "$2"`;
  function project(files) {
    const repo = tempDir();
    vi.stubEnv("READY", pythonEnv);
    return [shopProject(repo, files), { repo, eval: "local" }];
  }

  test("that cannot be installed is an error with its cause, and an outage pauses", async () => {
    const [row, taskOptions] = project({ "requirements.txt": "./fortran\n" });
    const path = process.env.PATH;
    withPrograms({ micromamba });
    vi.stubEnv("PIP_INDEX_URL", "http://127.0.0.1:1/simple");
    vi.stubEnv("PIP_RETRIES", "1");
    const offline = { base_commit: commit(taskOptions.repo, { "requirements.txt": "six\n" }) };
    const { result, byId, asked } = await play(row, { broken: {}, offline }, taskOptions);
    expect(byId.broken.error).toMatch(/Its set-up failed.*fortran/s);
    expect(result).toMatchObject({ status: "paused", error: expect.stringContaining("Connection refused") });
    expect(asked).toEqual([]);

    const real = `PATH='${path}' MAMBA_MAX_RETRIES=0 micromamba`;
    withPrograms({ micromamba: `${real} $(echo "$@" | sed s,conda-forge,http://127.0.0.1:1/none,)` });
    expect((await play(row, { offline: {} }, taskOptions)).result).toMatchObject({
      status: "paused",
      error: expect.stringContaining("127.0.0.1:1"),
    });
  });

  test("judges a plain project, pauses on a full disk, and is copied only for tests that have a core", async () => {
    const [row, taskOptions] = project();
    const log = join(tempDir(), "copies");
    withPrograms({ micromamba });
    expect((await play(row, { plain: { calls: [MEND] } }, taskOptions)).scores).toEqual({ plain: 1 });
    withPrograms({ cp: "echo 'cp: No space left on device' >&2; exit 1" });
    expect((await play(row, { full: {} }, taskOptions)).result.status).toBe("paused");

    // Each row has a patch of its own, and ends at its first copy.
    const rows = Array.from({ length: availableParallelism() + 2 }, (_, n) => [n, { patch: `${n}` }]);
    withPrograms({ cp: `sleep 0.5; ls "$TEAMTUNE_CACHE_DIR/scratch" | wc -l >> ${log}; exit 1` });
    await expect(play(row, Object.fromEntries(rows), taskOptions, { concurrency: 99 })).rejects.toThrow();
    expect(Math.max(...readLines(log))).toBeLessThanOrEqual(availableParallelism());
  });
});

// No engine runs here. A script stands in for each: it runs the command under bubblewrap, on a small likeness of an image.
describe("images, by stand-in", () => {
  function engine(name, repo, row) {
    const image = tempDir();
    const log = join(image, "log");
    git(image, "clone", "--quiet", repo, "testbed");
    git(join(image, "testbed"), "checkout", "--quiet", row.base_commit);
    writeFileSync(join(image, "testbed", "_built.py"), "print('built')\n");
    mkdirSync(join(image, "conda/bin"), { recursive: true });
    writeFileSync(join(image, "conda/bin/activate"), `conda() { PATH=${pythonEnv}/bin:$PATH; }\n`);
    const script = `echo "$*" | head -n 1 >> ${log}
case "$*" in *_lost:*) echo 'manifest unknown' >&2; exit 1 ;; *_busy:*) echo 'Is the daemon running?' >&2; exit 1 ;; esac
case "$1" in image) exit 1 ;; --quiet) : > "$3"; exit ;; run|exec) ;; *) exit ;; esac
binds=
while [ "$1" != -i ]; do
  case "$1" in --volume=*|--bind=*) binds="$binds $(echo "\${1#*=}" | sed -E 's/(.*):(.*):rw.*/--bind \\1 \\2/; s/(.*):(.*):ro.*/--ro-bind \\1 \\2/')" ;; esac
  shift
done
while [ "$1" != python3 ]; do variables="$variables $1"; shift; done; shift
copy=$(mktemp -d ${image}/copy.XXXX); cp -a ${image}/testbed/. $copy
for path in /usr /bin /lib /lib64 ${pythonEnv} ${python("import sys; print(sys.base_prefix)")}; do system="$system --ro-bind-try $path $path"; done
exec bwrap --unshare-all --as-pid-1 --proc /proc --dev /dev --tmpfs /tmp $system --bind $copy /testbed \\
  --ro-bind ${image}/testbed/docs /testbed/docs \\
  --ro-bind ${image}/conda /opt/miniconda3 $binds /usr/bin/env $variables ${pythonEnv}/bin/python3 "$@"`;
    const others = { docker: "exit 1", podman: "exit 1", apptainer: "exit 1" };
    vi.stubEnv("PATH", `${standIns({ ...others, [name]: script })}:${process.env.PATH}`);
    return () => readFileSync(log, "utf8").trim().split("\n");
  }

  /** The shop under a name that swebench has a spec for. */
  function known(name) {
    const repo = tempDir();
    // swebench's command runs only the files of the test patch.
    const row = { ...shopProject(repo), repo: "psf/requests", version: "2.9", PASS_TO_PASS: [] };
    return { repo, row, calls: engine(name, repo, row) };
  }

  test("the first engine that works is taken, and the shell sees the image's built files but not its history", async () => {
    const { repo, row, calls } = known("podman");
    const look = shell(
      "cd /testbed; git log --all --oneline | wc -l; cat _built.py; grep -c 'sum(prices)' shop.py",
    );
    const cases = {
      a__lost: {},
      a__busy: {},
      a__wrong: { calls: [BREAK] },
      a__locked: { calls: [MEND, replace("docs/notes.txt", "One", "Uno")] },
      a__Right: { calls: [MEND, look] },
    };
    const { scores, byId, server, result } = await play(row, cases, { repo }, { concurrency: 1 });
    expect(scores).toEqual({ a__lost: null, a__busy: null, a__wrong: 0, a__locked: null, a__Right: 1 });
    expect(byId.a__locked.error).toContain("could not be written");
    expect(result).toMatchObject({ status: "paused", error: expect.stringContaining("daemon running") });
    expect(byId.a__lost.error).toContain("did not start under podman: manifest unknown");
    expect(byId.a__Right.answer).toBe(row.patch);
    expect(toolResults(server)[1]).toContain("stdout:\n1\nprint('built')\n1\n");
    expect(calls()).toContain(
      "pull --quiet --platform=linux/amd64 docker.io/swebench/sweb.eval.x86_64.a_1776_right:latest",
    );
    expect(calls().filter((call) => call.startsWith("run") && !call.includes("--network=none"))).toEqual([]);
  });

  test("--eval singularity keeps its images in SWE_SIF_DIR", async () => {
    const { repo, row } = known("apptainer");
    vi.stubEnv("SWE_SIF_DIR", tempDir());
    const cases = { right: { calls: [MEND] }, own: { version: "" } };
    const { scores, byId } = await play(row, cases, { repo, eval: "singularity" });
    expect(scores).toEqual({ right: 1, own: null });
    expect(byId.own.error).toContain("swebench has no image");
    expect(readdirSync(process.env.SWE_SIF_DIR)).toEqual(["right.sif"]);
  });
});

test("a test that a patch gets skipped has failed, unless the row's own patch skips it too", async () => {
  const repo = tempDir();
  // Django's runner, unlike pytest, names the tests that it skips.
  const runner = "#!/bin/sh\nexec python3 -m unittest -v test_cart 2>&1\n";
  const tests = `import unittest, shop
class Cart(unittest.TestCase):
    def test_total(self): self.assertEqual(shop.total([1, 2]), 3)
    def test_never(self): self.skipTest("no database")
`;
  mkdirSync(join(repo, "tests"));
  writeFileSync(join(repo, "tests/runtests.py"), runner, { mode: 0o755 });
  const name = (test) =>
    `${test} (test_cart.Cart${python("import sys; print(sys.version_info >= (3, 11))") === "True" ? `.${test}` : ""})`;
  const row = {
    ...shopProject(repo, { "test_cart.py": tests }),
    ...{
      repo: "django/django",
      version: "4.0",
      FAIL_TO_PASS: [name("test_total")],
      PASS_TO_PASS: [name("test_never")],
    },
  };
  const skip = replace(
    "shop.py",
    "return sum(prices[1:])",
    "import unittest; raise unittest.SkipTest('later')",
  );
  const { scores } = await play(
    row,
    { right: { calls: [MEND] }, skipping: { calls: [skip] } },
    { repo, pythonEnv },
  );
  expect(scores).toEqual({ right: 1, skipping: 0 });
});

test("the runs of a sweep, which share one load of the rows, each get a checkout and its tests", async () => {
  const repo = tempDir();
  const taskOptions = {
    data: rowsFile(shopProject(repo)),
    repo,
    pythonEnv,
    eval: "local",
    sandbox: "bubblewrap",
  };
  const server = await startModelServer(agent([MEND]));
  const { results } = await sweep({ task: "swe", taskOptions, seed: [0, 1], ...inOrderOn(server) });
  expect(results).toMatchObject([{ mean: 1 }, { mean: 1 }]);
});
