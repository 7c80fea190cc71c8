import { execFile } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { ROOT } from "../support/command.ts";
import { GENERATES, project } from "../support/external.ts";
import { standIns } from "../support/sandbox-programs.ts";

async function withExample(script) {
  const p = await project({}, script);
  const isSource = (path) => !/\/out$|__pycache__|teamtune-lock/.test(path);
  cpSync(join(ROOT, "examples/awkward-task"), join(p.root, "far away"), {
    recursive: true,
    filter: isSource,
  });
  return { ...p, env: { TEAMTUNE_INCLUDE_PATH: join(p.root, "far away") } };
}

test("the awkward example goes from dry run to a table that pandas opens with the right types", async () => {
  const p = await withExample(({ model, user }) => {
    if (model !== "judge") return `=Come in, "friend"\n${/of a (.*)\./.exec(user)[1]}`;
    return user.includes("locksmith") ? "Hard to say." : user.includes("bakery") ? "5/5" : "3";
  });
  const flags = { task: "signs", judgeModel: "judge", limit: 5 };
  expect((await p.command("check", {}, p.env)).result.findings).toMatchObject([
    { subject: "signs", confirmed: true },
  ]);
  expect((await p.run({ ...flags, dryRun: true }, p.env)).result.status).toBe("planned");
  expect(p.server.requests).toEqual([]);
  expect((await p.run({ ...flags, inferenceOnly: true }, p.env)).result).toMatchObject({ n: 5, unscored: 5 });
  expect((await p.run({ ...flags, evalOnly: true }, p.env)).result).toMatchObject({
    n: 5,
    unscored: 2,
    usage: { model_calls: 4 },
  });
  await p.command("table", { label: "one", out: "rows.parquet" }, p.env);

  const program = `
import json, pandas, pyarrow.parquet, teamtune
frame = pandas.read_parquet("rows.parquet")
pandas.testing.assert_frame_equal(frame, teamtune.load_outputs("one", task="signs"))
try:
    teamtune.load_records("two")
except ValueError as error:
    refusal = str(error)
types = {field.name: str(field.type) for field in pyarrow.parquet.read_schema("rows.parquet")}
print(json.dumps([types, teamtune.load_records("one", model="simulated", strict=True), teamtune.list_runs(), refusal]))`;
  const { stdout } = await promisify(execFile)(
    "uv",
    ["run", "--quiet", "--no-project", "--with", "pandas,pyarrow", "python", "-B", "-c", program],
    { cwd: p.root, env: { ...process.env, ...p.env, PYTHONPATH: join(ROOT, "python/lib") } },
  );
  const [{ eval_score, ...texts }, rows, labels, refusal] = JSON.parse(stdout);
  expect([eval_score, Object.values(texts)]).toEqual(["double", Array(7).fill("string")]);
  expect(rows.map((row) => [row.sample_id, row.metric, row.eval_score])).toEqual([
    ["bakery", "pull", 5],
    ["locksmith", null, null],
    ["crêpe stall", "pull", 3],
    ["bicycle repair shop", "pull", 3],
    ["funeral home", null, null],
  ]);
  expect(rows[2].output).toBe('=Come in, "friend"\ncrêpe stall');
  expect([labels, refusal]).toEqual([["one"], expect.stringContaining("Choose one of: one")]);
});

test("the real embedded model runs the awkward example, and completes a raw text", async () => {
  const p = await withExample();
  const script =
    'save("texts.json", { a: await getClient(model).complete("1, 2, 3, 4, 5,", { maxTokens: 3, temperature: 0 }) })';
  p.add("raw", {
    script,
    stages: ["inference"],
    limit_supported: true,
    adapter: '"$TEAMTUNE_NODE" main.mjs "$MODEL"\nemit_artifact inference texts.json',
  });
  const { of } = await p.runAll(
    { model: "local:HuggingFaceTB/SmolLM2-135M-Instruct", baseUrl: undefined, limit: 2 },
    p.env,
  );
  expect(of.signs).toMatchObject({ status: "completed", n: 2, usage: { model_calls: 4 } });
  const { rows } = await p.rows();
  expect(rows).toEqual([
    "a= 6,:null",
    expect.stringMatching(/^bakery=\S/),
    expect.stringMatching(/^locksmith=\S/),
  ]);
});

test("the guide works as it is written", async () => {
  const guide = readFileSync(join(ROOT, "docs/bring-an-external-task.md"), "utf8");
  const p = await project({}, () => "It is Paris.");
  for (const [, path, content] of guide.matchAll(/^`(\S+)`\n\n```\w+\n(.*?)^```/gms)) p.write(path, content);
  const [, commands] = /^```sh\n(.*?)^```/ms.exec(guide);
  const npx = `shift; [ $1 != run ] || set -- "$@" --model simulated --base-url ${p.server.url}; exec node ${ROOT}dist/cli/main.js "$@"`;
  const { stdout } = await promisify(execFile)("sh", ["-ec", commands], {
    cwd: p.root,
    env: { ...process.env, PATH: `${standIns({ npx })}:${process.env.PATH}` },
  });
  expect(parse(stdout.slice(stdout.indexOf("run_id,")), { columns: true })).toMatchObject([
    { run_id: "first", task: "capitals", sample_id: "France", output: "It is Paris.", eval_score: "1" },
    { sample_id: "Japan", eval_score: "0" },
  ]);
});

test("Python's model_hub keeps the contract", async () => {
  const adapter = 'activate_env modern\nrun_task use.py "$MODEL"\nemit_artifact inference texts.json';
  const p = await project({ demo: { adapter, stages: ["inference"] } }, ({ user, model }) =>
    user === "down" ? { status: 500 } : { text: `${model}: ${user}`, delayMs: user === "first" ? 100 : 0 },
  );
  p.write(
    "registry/models.yaml",
    `models: { Mine: { base_url: "${p.server.url}", aliases: { api_call: simulated, old: judge } } }`,
  );
  p.write(
    "tasks/demo/use.py",
    `import json, sys
from model_hub import *

def failure(call):
    try:
        call()
    except (KeyError, RuntimeError) as error:
        return type(error).__name__

client = get_client(sys.argv[1], top_p=0.9, top_k=50, extra={"stop": ["!"]})
batch = client.generate_batch(["first", "down", [{"role": "user", "content": "é!cut"}]], return_exceptions=True, max_tokens=7, top_p=None)
json.dump({
    "batch": [item if isinstance(item, str) else type(item).__name__ for item in batch],
    "bundle": get_client("Mine", bundle="old").generate("hi"),
    "facts": [client.model.model_id, client.model.is_open, alias_for("Mine", "old"), "Mine" in list_models()],
    "failures": [failure(lambda: resolve("simulated")), failure(lambda: alias_for("Mine", "new")), failure(lambda: client.generate("down"))],
}, open("texts.json", "w"))`,
  );
  const { code, stderr } = await p.run({ model: "Mine", baseUrl: undefined, retries: 0 });
  expect(code, stderr).toBe(0);
  expect(JSON.parse(p.read("tasks/demo/texts.json"))).toEqual({
    batch: ["simulated: first", "ProviderError", "simulated: é"],
    bundle: "judge: hi",
    facts: ["simulated", false, "judge", true],
    failures: ["ModelNotFound", "AliasNotFound", "ProviderError"],
  });
  const first = p.server.requests.find(({ user }) => user === "first");
  expect(first).toMatchObject({ max_tokens: 7, top_p: 0.9, temperature: 0.75, seed: 42 });
  expect(Object.keys(first.body).filter((key) => /top_k|teamtune/.test(key))).toEqual([]);
});

test("a Python parser is found by path or module, reads Python's numbers, and is named where it throws", async () => {
  const numbers = `echo '{"id": 12345678901234567891, "whole": 1.0, "odd": NaN}' > t.json; emit_artifact inference t.json`;
  const p = await project({
    module: { adapter: numbers, stages: ["inference"], loader_parser: "lib.rows:parse" },
    throws: { adapter: GENERATES, loader_parser: "lib/rows.py:fail" },
  });
  p.write(
    "lib/rows.py",
    `def fail(inference, evaluation):
    return inference[0][1]["lost"]

def parse(inference, evaluation):
    [(stem, data)] = inference
    print("not for the table")
    yield {"sample_id": data["id"], "output": f"{stem} {data['whole']} {evaluation}", "eval_score": data["odd"], "more": object()}`,
  );
  const { of } = await p.runAll();
  expect(of.throws.error).toMatch(/rows.py", line 2, in fail.*KeyError: 'lost'/s);
  expect((await p.rows({ task: "module" })).rows).toEqual(["12345678901234567891=t 1.0 []:null"]);
});
