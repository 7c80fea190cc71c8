import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "./support/command.ts";
import { tempDir } from "./support/files.ts";

const DRY = { CREATIVITYPRISM_ADAPTER_DRYRUN: "0" };
const ARGS = ["--model", "M", "--judge-model", "J", "--run-id", "L"];

/** Runs an adapter by hand, with no runner. Its first line sources the library. */
function adapter(lines, { args = [], env = {}, files = {} } = {}) {
  const root = realpathSync(tempDir());
  const script = "registry/adapters/demo.sh";
  for (const [path, content] of Object.entries({
    ...files,
    [script]: `source "$TEAMTUNE_ADAPTER_LIB"\n${lines}\n`,
  })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content, { mode: 0o755 });
  }
  const library = {
    TEAMTUNE_ADAPTER_LIB: join(ROOT, "shell/adapter-lib.sh"),
    TEAMTUNE_NODE: process.execPath,
  };
  const { status, stdout, stderr } = spawnSync("bash", [script, ...args], {
    cwd: root,
    env: { ...process.env, CONDA_EXE: "no-conda", HOME: root, ...library, ...env },
    encoding: "utf8",
  });
  return { status, stdout: stdout.replaceAll(root, "<root>"), stderr, root };
}

describe("parse_adapter_args", () => {
  const show = 'parse_adapter_args "$@"; echo "$MODEL|$JUDGE|$RUN_ID|$OUTPUT_DIR|$LIMIT|$MODE|$REPO_ROOT"';
  test.each([
    [[], "M|J|L|||both|<root>\n"],
    [["--limit", "3", "--eval-only", "--output-dir", "a b"], "M|J|L|a b|3|eval|<root>\n"],
    [["--inference-only"], "M|J|L|||inference|<root>\n"],
  ])("takes %j", (more, printed) => expect(adapter(show, { args: [...ARGS, ...more] }).stdout).toBe(printed));

  test.each([[[...ARGS, "--fast"]], [ARGS.slice(2)], [[...ARGS, "--limit"]]])("exits 2 on %j", (args) =>
    expect(adapter(show, { args })).toMatchObject({ status: 2, stdout: "" }),
  );
});

test("a dry run prints each command and runs none", () => {
  const lines = 'run_stage echo "a b" c\nrun_task go.py config.json';
  expect(adapter(lines, { env: DRY, files: { "config.json": '{"n": 1}\n' } }).stdout).toBe(
    '### CMD\necho a b c\n### END\n### go.py\n{"n": 1}\n### END\n',
  );
});

describe("R10: a failing command is told with its line and status", () => {
  test.each([
    ['true\nrun_stage sh -c "exit 7"', 7, /demo.sh, line 3: sh -c exit 7 failed with status 7/],
    ["step() {\n  false\n}\nstep", 1, /demo.sh, line 3: false failed with status 1/],
    [
      'emit_artifact inference " "',
      2,
      /path is empty.*line 2: emit_artifact inference " " failed with status 2/s,
    ],
  ])("%j", (lines, status, told) =>
    expect(adapter(`${lines}\necho reached`)).toMatchObject({
      status,
      stdout: "",
      stderr: expect.stringMatching(told),
    }),
  );

  test("but not one that the adapter handles", () =>
    expect(adapter('run_stage false || echo "got $?"\nword=$(false; echo on)\necho $word')).toMatchObject({
      status: 0,
      stdout: "got 1\non\n",
      stderr: "",
    }));
});

describe("emit_artifact", () => {
  test("prints the marker, and appends it to the sidecar", () => {
    const { stdout, root } = adapter('OUTPUT_DIR=out/new\ntouch "a b.csv"\nemit_artifact eval "./a b.csv"');
    expect(stdout).toBe("CP_ARTIFACT eval <root>/a b.csv\n");
    expect(readFileSync(join(root, "out/new/.cp_artifacts"), "utf8")).toBe(
      `CP_ARTIFACT eval ${root}/a b.csv\n`,
    );
  });

  test("R4: refuses an empty path even when dry, and a dry run announces nothing", () => {
    expect(adapter('emit_artifact inference ""', { env: DRY }).status).toBe(2);
    expect(adapter("emit_artifact other /a", { env: DRY })).toMatchObject({ status: 0, stdout: "" });
    expect(adapter("emit_artifact other /a")).toMatchObject({ status: 2, stdout: "" });
  });
});

describe("newest_since", () => {
  test("R3: never takes a file from before the marker, and always one from just after it", () => {
    const lines = `for i in $(seq 15); do
      echo > old$i.csv; touch marker; before=$(newest_since marker *.csv)
      echo > new$i.csv; [[ $before$(newest_since marker *.csv) == new$i.csv ]]
    done`;
    expect(adapter(lines)).toMatchObject({ status: 0, stderr: "" });
  });

  test("takes the latest and the first of a tie, and nothing without a match or a marker", () => {
    const lines = `touch -t 202001010000 marker; touch -t 202101010000 a; touch -t 202201010000 b c
      echo "[$(newest_since marker a b c gone)][$(newest_since marker none*)][$(newest_since lost a)]"`;
    expect(adapter(lines).stdout).toBe("[b][][]\n");
  });
});

test("lookup_alias gives an alias, and has no fallback", () => {
  const files = { "registry/models.yaml": "models:\n  Mine: { aliases: { all: mine_1 } }" };
  const lines = "lookup_alias Mine all\nlookup_alias GPT4.1-mini api_call\nlookup_alias Mine other";
  expect(adapter(lines, { files })).toMatchObject({
    status: 1,
    stdout: "mine_1\ngpt-4.1-mini-2025-04-14\n",
    stderr: expect.stringContaining('"Mine" has no alias "other"'),
  });
});

test("export_provider_keys fills only what is unset, and passes over placeholders and a bad file", () => {
  const lines = "export_provider_keys\nenv | grep '_API_KEY=' | sort || true";
  const keys = {
    openai: "sk-file",
    anthropic: "YOUR_KEY",
    deepseek: "ds",
    google: "g",
    GEMINI_API_KEY: "gem",
  };
  const given = { env: { DEEPSEEK_API_KEY: "own" }, files: { "api_keys.json": JSON.stringify(keys) } };
  expect(adapter(lines, given).stdout).toMatch(
    /DEEPSEEK_API_KEY=own\nGEMINI_API_KEY=gem\nGENAI_API_KEY=gem\n.*OPENAI_API_KEY=sk-file\n/s,
  );
  expect(adapter(lines, given).stdout).not.toContain("ANTHROPIC");
  expect(adapter(lines, { files: { "api_keys.json": "{" } })).toMatchObject({ status: 0, stderr: "" });
});

describe("activate_env", () => {
  const show =
    'echo "$CREATIVITYPRISM_ACTIVE_ENV|$(printenv VIRTUAL_ENV)|$(printenv CONDA_PREFIX)|$(python)"';
  const env = { VIRTUAL_ENV: "", CONDA_PREFIX: "" };
  const folder = "registry/environments/creativityprism-lab";
  const python = { [`${folder}/bin/python`]: "#!/bin/sh\necho own" };

  test("enters a venv, also one that is forced", () => {
    const files = { ...python, [`${folder}/pyvenv.cfg`]: "" };
    const forced = { ...env, CREATIVITYPRISM_FORCE_ENV: "lab" };
    expect(adapter(`activate_env modern\n${show}`, { env: forced, files }).stdout).toBe(
      `lab|<root>/${folder}||own\n`,
    );
  });

  test("R14: does not take a conda environment for a venv, and keeps its caches out of the home folder", () => {
    const files = { ...python, [`${folder}/conda-meta/history`]: "" };
    expect(
      adapter(`activate_env lab\n${show}\necho $HF_HOME`, { env: { ...env, HF_HOME: "" }, files }).stdout,
    ).toBe(`lab||<root>/${folder}|own\n<root>/${folder}/.cache/huggingface\n`);
  });

  test("lets the machine stand in for modern alone", () => {
    expect(adapter("activate_env modern\ncommand -v python >/dev/null").status).toBe(0);
    expect(adapter("activate_env lab").status).toBe(3);
    expect(
      adapter("activate_env lab", { env: { CONDA_EXE: "./conda" }, files: { conda: "#!/bin/sh\npwd" } })
        .status,
    ).toBe(4);
    expect(adapter("activate_env lab", { env: DRY }).status).toBe(0);
  });
});
