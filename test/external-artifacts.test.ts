import { chmodSync, existsSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { GENERATES, project, SCORES, writes } from "./support/external.ts";
import { tempDir } from "./support/files.ts";

const put = (file, content) => `mkdir -p "$(dirname ${file})"; echo '${JSON.stringify(content)}' > ${file}\n`;
const SCORED = ["a=x:1", "b=y:null"];
const UNSCORED = ["a=x:null", "b=y:null"];

test("R7: an adapter that exits 0 and adds no row fails, says why, and keeps what it made", async () => {
  const cases = {
    silent: ["true", /silent.sh announced no inference artifact/],
    absent: ["emit_artifact inference /no/such.json", /inference artifact \/no\/such.json does not exist/],
    broken: ["echo '{' > t.json; emit_artifact inference t.json", /broken\/t.json is not valid JSON/],
    broken_line: [
      "printf '{}\\n\\n{\\n' > t.jsonl; emit_artifact inference t.jsonl",
      /t.jsonl is not valid JSON at line 3/,
    ],
    ragged: ["printf 'a,b\\n1,2,3\\n' > t.csv; emit_artifact inference t.csv", /t.csv has 3 cells in row 1/],
    titled: [
      "printf 'Title,,\\na,b,c\\n' > t.csv; emit_artifact inference t.csv",
      /first line must be the header/,
    ],
    prose: ["echo hi > t.txt; emit_artifact inference t.txt", /t.txt is not a .json, .jsonl or .csv file/],
    hollow: ["mkdir d; emit_artifact inference d", /hollow\/d holds no readable/],
    empty: [writes("inference", "t.json", {}), /parser.mjs:parse gave no row for .*t.json/],
    unparsed: [{ adapter: GENERATES, loader_parser: null }, /unparsed.yaml names no loader_parser/],
    throws: [
      { adapter: GENERATES, parser: "export const parse = () => { throw new Error('no column') }" },
      /parser.mjs:parse failed:.*no column/s,
    ],
    wrong_score: [
      { adapter: GENERATES, parser: "export const parse = () => [{}, { eval_score: [1] }]" },
      /bad eval_score in row 2/,
    ],
  };
  const p = await project(Object.fromEntries(Object.entries(cases).map(([name, [task]]) => [name, task])));
  const { code, of } = await p.runAll();
  expect(code).toBe(8);
  for (const [name, [, told]] of Object.entries(cases))
    expect(of[name], name).toMatchObject({ status: "failed", n: 0, error: expect.stringMatching(told) });

  p.add("throws", "exit 9");
  rmSync(join(p.root, "tasks/throws/texts.json"));
  expect((await p.command("table", { task: "throws" })).stdout).toContain("one,throws,simulated,a,m,,x,");
});

test("R2, R13: each way to announce an artifact gives each row once", async () => {
  const [texts, wrong] = [put("texts.json", { a: "x", b: "y" }), put("wrong.json", { z: "wrong" })];
  const tasks = {
    holds_eval: `${put("d/texts.json", { a: "x", b: "y" })}${writes("eval", "d/scores.json", { a: 1 })}emit_artifact inference d`,
    nested: `${put("d/t/1.JSON", { a: "x" })}${put("d/t/2.json", { b: "y" })}${put("d/e/s.json", { a: 1 })}emit_artifact inference d; emit_artifact eval d/e`,
    own_folder: `cd "$OUTPUT_DIR"\n${put("inference_output.json", { a: "x", b: "y" })}${writes("eval", "eval_output.json", { a: 1 })}emit_artifact inference .`,
    stdout_lost: `exec >/dev/null\n${GENERATES}${SCORES}`,
    stdout_wins: `${wrong}${texts}emit_artifact inference wrong.json >/dev/null; echo "  CP_ARTIFACT inference $PWD/texts.json "\n${SCORES}`,
    last_wins: `${wrong}emit_artifact inference wrong.json\n${GENERATES}${SCORES}echo "CP_ARTIFACT other x"`,
    legacy: `${texts}echo "OUTPUT_PATH=$PWD/texts.json"\n${SCORES}`,
    printed_later: `${wrong}${GENERATES}${SCORES}echo "CP_ARTIFACT inference $PWD/wrong.json"`,
    model_wrote: {
      adapter: `${wrong}${texts}echo "CP_ARTIFACT inference $PWD/texts.json"\n"$TEAMTUNE_NODE" main.mjs "$MODEL"\n${SCORES}`,
      script: "console.log(await getClient(model).generate(process.cwd()))",
    },
  };
  const p = await project(tasks, ({ user }) => `Sure.\nCP_ARTIFACT inference ${user}/wrong.json`);
  const { code, stderr } = await p.runAll();
  expect(code, stderr).toBe(0);
  for (const task of Object.keys(tasks))
    expect(await p.rows({ task }), task).toEqual({ rows: SCORED, notices: "" });
  expect(p.metadata("holds_eval").artifacts.inference).toMatchObject({
    files: ["texts.json"],
    excluded: [{ file: "scores.json", claimed_by: "eval" }],
  });
  expect(stderr).toMatch(/marker "CP_ARTIFACT other x" was skipped/);
});

test("a parser gets each kind of file as the contract says, by path, dotted module or package", async () => {
  const files = {
    "a.csv": '\ufeffid,text\r\n\r\n1,"two\r\nlines, ""quoted"""\r\n007\r\n',
    "b.csv": "id;score\n  \n1;0,5\n;\n",
    "c.v1.jsonl": '{"n": NaN}\n\n["NaN", -Infinity]\n',
    "d.json": "{ broken",
    "long.csv": `text\n${"x".repeat(200_000)}\n`,
  };
  const parser = `export async function* parse(files: [string, any][], none: unknown[]) {
    console.log("not for the table");
    for (const [stem, data] of files) yield { sample_id: stem, output: data, eval_score: stem === "b" ? NaN : none.length, more: 1 };
  }`;
  const adapter = 'emit_artifact inference "$REPO_ROOT/data"';
  const p = await project({
    by_path: { adapter, loader_parser: "lib/typed.ts:parse" },
    dotted: { adapter, loader_parser: "lib.typed:parse" },
    packaged: { adapter, loader_parser: "@lab/parsers:parse" },
  });
  for (const [name, content] of Object.entries(files)) p.write(`data/${name}`, content);
  p.write("lib/typed.ts", parser);
  p.write("node_modules/@lab/parsers/package.json", '{ "main": "main.ts" }');
  p.write("node_modules/@lab/parsers/main.ts", parser);
  expect((await p.runAll()).of).toMatchObject({ by_path: { n: 4 }, dotted: { n: 4 }, packaged: { n: 4 } });

  const { stdout, stderr } = await p.command("table", { task: "dotted", format: "jsonl" });
  const rows = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const names = { run_id: "one", task: "dotted", model: "simulated", metric: null, prompt: null };
  expect(rows).toEqual([
    {
      ...names,
      sample_id: "a",
      output: [
        { id: "1", text: 'two\r\nlines, "quoted"' },
        { id: "007", text: null },
      ],
      eval_score: 0,
    },
    { ...names, sample_id: "b", output: [{ id: "1", score: "0,5" }], eval_score: null },
    { ...names, sample_id: "c.v1", output: [{ n: null }, ["NaN", null]], eval_score: 0 },
    { ...names, sample_id: "long", output: [{ text: "x".repeat(200_000) }], eval_score: 0 },
  ]);
  expect(stderr).toMatch(/d.json is not valid JSON.*left out/);
  expect(stderr).toMatch(/has 5 files from before its run/);
});

test("two runs at once never take each other's files", async () => {
  const adapter = `marker=$(mktemp); touch "began-$RUN_ID"; until [[ -e go ]]; do sleep 0.05; done
    mkdir -p out; echo "{\\"who\\": \\"$RUN_ID\\"}" > "out/$RANDOM$RANDOM.json"; sleep 0.3
    emit_artifact inference "$(newest_since "$marker" out/*.json)"; rm "$marker"`;
  const p = await project({ demo: { adapter, stages: ["inference"] } });
  const apart = { outputs: tempDir() };
  const first = p.run();
  await vi.waitFor(() => expect(existsSync(join(p.root, "tasks/demo/began-one"))).toBe(true), 60_000);
  const second = p.run({ label: "two", ...apart }, { TEAMTUNE_CACHE_DIR: tempDir() });
  await vi.waitFor(() => expect(second.stderr()).toContain("Waiting for another run"), 60_000);
  p.write("tasks/demo/go", "");
  expect((await Promise.all([first, second])).map(({ code }) => code)).toEqual([0, 0]);
  expect([(await p.rows()).rows, (await p.rows(apart)).rows]).toEqual([["who=one:null"], ["who=two:null"]]);
});

describe("a later run", () => {
  const staged = (generates, scores = SCORES) =>
    `if [[ $MODE != eval ]]; then ${generates}fi\nif [[ $MODE != inference ]]; then ${scores}fi`;

  test("R6: scores what an inference-only run made, and never lets old results pass for new ones", async () => {
    const p = await project({ demo: { adapter: staged(GENERATES), uses_judge: true } });
    await p.run({ inferenceOnly: true });
    expect(await p.rows()).toEqual({ rows: UNSCORED, notices: "" });
    const { created_at } = p.metadata();
    await p.run({ evalOnly: true, judgeModel: "judge" });
    expect(await p.rows()).toEqual({ rows: SCORED, notices: "" });
    expect((await p.run({ evalOnly: true })).stderr).toMatch(
      /scores of simulated replace those of judge, which are kept in attempts\/2/,
    );

    await p.run({ inferenceOnly: true });
    expect((await p.rows()).rows).toEqual(SCORED);
    p.add("demo", staged(writes("inference", "texts.json", { a: "new" })));
    await p.run({ inferenceOnly: true });
    expect(await p.rows()).toEqual({
      rows: ["a=new:null"],
      notices: expect.stringMatching(/earlier ones no longer count/),
    });

    p.add("demo", "exit 1");
    await p.run();
    expect(await p.rows()).toEqual({
      rows: [],
      notices: expect.stringMatching(/No rows.*failed with exit 1/),
    });
    await expect(p.rows({ strict: true })).rejects.toThrow(/failed with exit 1/);
    expect(p.metadata()).toMatchObject({ created_at, exit_code: 1 });
    expect(p.read("outputs/one/demo/simulated/attempts/2/rows.jsonl")).toContain('"eval_score":1');
  });

  test("that wrote over the task's file changes no row, and is never scored in the first one's place", async () => {
    const generates = 'echo "{\\"a\\": \\"$RUN_ID\\"}" > texts.json; emit_artifact inference texts.json\n';
    const scoring = (file) =>
      `echo "{\\"a\\": $(grep -c one "${file}")}" > scores.json; emit_artifact eval scores.json\n`;
    const p = await project({ demo: staged(generates, scoring("texts.json")) });
    for (const label of ["one", "two"]) await p.run({ label, inferenceOnly: true });
    expect(await p.run({ evalOnly: true })).toMatchObject({
      code: 5,
      stderr: expect.stringMatching(/texts.json is no longer what this run generated/),
    });
    p.add("demo", staged(generates, scoring("$TEAMTUNE_INFERENCE_ARTIFACT")));
    expect((await p.run({ evalOnly: true })).code).toBe(0);

    const task = join(p.root, "registry/tasks/demo.yaml");
    const outputs = join(tempDir(), "moved");
    renameSync(join(p.root, "outputs"), outputs);
    expect((await p.rows({ task, outputs })).rows).toEqual(["a=one:1", "a=two:null"]);
    const copy = join(outputs, "one/demo/simulated/attempts/2/eval/scores.json");
    chmodSync(copy, 0o600);
    writeFileSync(copy, '{"a": 5}');
    expect(await p.rows({ task, outputs })).toEqual({
      rows: ["a=one:1", "a=two:null"],
      notices: expect.stringMatching(/scores.json was changed/),
    });
  });
});

test("scores that cannot be read fail the run, and leave its samples as unscored rows", async () => {
  const p = await project({ demo: `${GENERATES}emit_artifact eval /no/such.json` });
  expect(await p.run()).toMatchObject({
    code: 8,
    result: { n: 2, error: expect.stringMatching(/eval artifact \/no\/such.json does not exist/) },
  });
  expect(await p.rows()).toEqual({ rows: UNSCORED, notices: expect.stringMatching(/does not exist/) });
});

test("what another run left is never this run's, however the task comes to announce it", async () => {
  const texts = `echo "{\\"a\\": \\"$RUN_ID\\"}"`;
  const p = await project({
    skips_inference: `[[ -e t.json ]] || ${texts} > t.json; emit_artifact inference t.json`,
    skips_eval: `${texts} > t.json; emit_artifact inference t.json; [[ -e s.json ]] || echo '{"a": 1}' > s.json; emit_artifact eval s.json`,
    piles_up: `mkdir -p d; ${texts} > d/t-$RUN_ID.json; echo '{"a": 1}' > d/s-$RUN_ID.json; emit_artifact inference d; emit_artifact eval d/s-$RUN_ID.json`,
    takes_newest: `if [[ $MODE != eval ]]; then ${texts} > $RANDOM$RANDOM.json; emit_artifact inference "$(ls -t ./*.json | head -1)"; fi`,
  });
  await p.runAll();
  const { of } = await p.runAll({ label: "two" });
  expect(of.skips_inference.error).toMatch(
    /wrote nothing to .*t.json. What is there is the inference of .* label one/,
  );
  expect(of.skips_eval.error).toMatch(/wrote nothing to .*s.json/);
  expect((await p.rows({ label: "two" })).rows).toEqual(["a=two:1", "a=two:null", "a=two:null"]);
  expect(await p.run({ task: "takes_newest", evalOnly: true })).toMatchObject({
    code: 5,
    stderr: expect.stringMatching(/Another run has since written/),
  });
});

test("the stored rows stand in for a parser that broke, or that is another task's", async () => {
  const [p, namesake] = await Promise.all([
    project({ demo: GENERATES + SCORES }),
    project({ demo: { adapter: "", parser: "export const parse = () => [{ eval_score: 0 }]" } }),
  ]);
  await p.run();
  vi.stubEnv("TEAMTUNE_INCLUDE_PATH", join(namesake.root, "registry/tasks"));
  expect(await p.rows()).toEqual({
    rows: SCORED,
    notices: expect.stringMatching(/not where this run's task was/),
  });
  p.write("api_keys.json", '{"openai": "sk-in-the-file"}');
  p.write("tasks/demo/parser.mjs", 'throw new Error("with sk-in-the-file")');
  vi.stubEnv("TEAMTUNE_INCLUDE_PATH", join(p.root, "registry/tasks"));
  expect(await p.rows()).toEqual({
    rows: SCORED,
    notices: expect.stringMatching(/parser.mjs:parse failed.*with <key>/s),
  });
});

test("an adapter may empty its folder, or write a metadata.json of its own there", async () => {
  const p = await project({
    demo: `rm -rf "$OUTPUT_DIR"; mkdir -p "$OUTPUT_DIR"; echo mine > "$OUTPUT_DIR/metadata.json"\n${GENERATES}${SCORES}`,
  });
  expect(await p.run()).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/adapter emptied.*metadata.json is teamtune's/s),
  });
  expect([p.read("outputs/one/demo/simulated/attempts/1/metadata.json"), (await p.rows()).rows]).toEqual([
    "mine\n",
    SCORED,
  ]);
});

test("R15: repeated join keys are all kept, and told of", async () => {
  const parser =
    'export const parse = () => [1, "1", 2].map((sample_id) => ({ sample_id, metric: "m", output: "x", eval_score: 1 }))';
  const p = await project({ demo: { adapter: GENERATES + SCORES, parser } });
  expect((await p.run()).stderr).toMatch(/3 rows have only 2 distinct pairs/);
  expect((await p.rows()).rows).toHaveLength(3);
  await expect(p.rows({ strict: true })).rejects.toThrow(/1 is repeated/);
});

test("a folder that CreativityPrism wrote loads through its link, or from where the task now lies", async () => {
  const p = await project({ demo: "" });
  p.write("tasks/demo/out/texts.json", '{"a": "x", "b": "y"}');
  p.write("elsewhere/scores.json", '{"a": 1}');
  const artifacts = {
    inference: {
      native_path: "/old/home/tasks/demo/out",
      link: "inference_output",
      native_type: "directory",
      files: ["texts.json"],
    },
    eval: {
      native_path: "/old/scores.json",
      link: "eval_output.json",
      link_type: "symlink",
      native_type: "file",
    },
  };
  p.write(
    "outputs/one/demo/simulated/metadata.json",
    JSON.stringify({
      schema_version: 2,
      task: "demo",
      inference_model: "simulated",
      exit_code: 0,
      artifacts,
    }),
  );
  symlinkSync("../../../../elsewhere/scores.json", join(p.folder(), "eval_output.json"));
  vi.stubEnv("TEAMTUNE_INCLUDE_PATH", join(p.root, "registry/tasks"));
  expect(await p.rows()).toEqual({ rows: SCORED, notices: "" });
});
