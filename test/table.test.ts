import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { parquetMetadata, parquetReadObjects } from "hyparquet";
import { loadRecords, optimize, run } from "teamtune";
import { expect, test } from "vitest";
import { TABLE_FORMATS } from "../src/external/table/formats.ts";
import { GENERATES, project, SCORES } from "./support/external.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { inOrderOn, startModelServer } from "./support/model-server.ts";
import { world } from "./support/world.ts";

const QUIZ = "id,question,answer\nq1,1+1,2\nq2,2+2,4\nq3,down,0";
const answers = ({ user }) => (user.includes("down") ? { status: 503 } : "=2+0\nAnswer: 2");

test("one table holds an external task's rows and those of teamtune's own run, in each format", async () => {
  const p = await project({ demo: GENERATES + SCORES }, answers);
  p.write("quiz.csv", QUIZ);
  const ran = await Promise.all([p.run(), p.run({ task: "quiz.csv", model: "org/model:8b", retries: 0 })]);
  expect(ran.map(({ code }) => code)).toEqual([0, 3]);
  const [csv, filtered, parquet, unknown, labels] = await Promise.all([
    p.command("table", { label: "one" }),
    p.command("table", { model: "org/model:8b", format: "jsonl", out: "own.txt" }),
    p.command("table", { out: "all.parquet" }),
    p.command("table", { label: "two" }),
    p.command("table", { listLabels: true }),
  ]);

  const own = ["one", "quiz", "org/model:8b"];
  expect(parse(csv.stdout)).toEqual([
    ["run_id", "task", "model", "sample_id", "metric", "prompt", "output", "eval_score"],
    ["one", "demo", "simulated", "a", "m", "", "x", "1"],
    ["one", "demo", "simulated", "b", "m", "", "y", ""],
    [...own, "q1", "score", "1+1", "'=2+0\nAnswer: 2", "1"],
    [...own, "q2", "score", "2+2", "'=2+0\nAnswer: 2", "0"],
    [...own, "q3", "score", "", "", ""],
  ]);
  expect(csv.stderr).toMatch(/quiz.*did not end well.*not answering/);
  expect(filtered.result).toEqual({ n: 3, format: "jsonl", out: "own.txt" });
  expect(p.read("own.txt")).toContain('"output":"=2+0\\nAnswer: 2"');
  expect(parquet.result.format).toBe("parquet");
  const file = new Uint8Array(readFileSync(join(p.root, "all.parquet"))).buffer;
  expect(await parquetReadObjects({ file })).toEqual(
    await loadRecords({ outputs: join(p.root, "outputs"), onProgress() {} }),
  );
  expect(parquetMetadata(file).schema.at(-1)).toMatchObject({ name: "eval_score", type: "DOUBLE" });
  expect(unknown).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/label "two". Choose one of: one/),
  });
  expect(labels.result).toEqual({ labels: ["one"] });
  await expect(p.rows({ task: "dmeo" })).rejects.toThrow(/demo on simulated, quiz on org\/model:8b/);

  p.write("demo.csv", QUIZ);
  expect(await p.run({ task: "demo.csv" })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/another kind of task/),
  });
});

test("a finished job joins the table at no cost, with its test rows before and after", async () => {
  const { server, options } = await world(40);
  const job = { ...options, budget: 60, splits: "16/8/16" };
  const result = await optimize(job);
  const [calls, outputs] = [server.requests.length, tempDir()];
  await optimize({ ...job, label: "tuned", outputs });
  const rows = await loadRecords({ outputs, label: "tuned" });
  const meanOf = (metric) =>
    rows.reduce((sum, row) => sum + (row.metric === metric ? row.eval_score / 16 : 0), 0);
  expect([rows.length, meanOf("baseline_score"), meanOf("deployed_score")]).toEqual([
    32,
    result.baseline_mean,
    result.deployed_mean,
  ]);
  expect(result.deployed_mean).toBeGreaterThan(result.baseline_mean);
  expect(server.requests).toHaveLength(calls);
});

test("a run says when it replaces another's rows, a paused one does not replace them, and a damaged entry costs only its own", async () => {
  const server = await startModelServer(answers);
  const [outputs, notices] = [tempDir(), []];
  const onProgress = ({ text }) => text && notices.push(text);
  const options = { task: tempFile("quiz.csv", QUIZ), label: "a", outputs, onProgress };
  await run({ ...options, ...inOrderOn(server), limit: 2 });
  await run({ ...options, ...inOrderOn(server), limit: 1 });
  await run({ ...options, ...inOrderOn(server), retries: 0, onProgress: undefined });
  await run({ ...options, ...inOrderOn(server), limit: 2, label: "b" });
  writeFileSync(join(outputs, "b/quiz/simulated/metadata.json"), "{");
  expect(await loadRecords({ outputs, onProgress })).toMatchObject([{ run_id: "a", sample_id: "q1" }]);
  expect(notices).toEqual([
    expect.stringMatching(/will replace those of/),
    expect.stringMatching(/metadata.json is damaged/),
  ]);
});

test("in CSV no text starts as a formula, and none is lost", () =>
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom(..."=+-@\t\r\n ;,\"'a1"), { minLength: 1 }),
      fc.integer(),
      (characters, eval_score) => {
        const output = characters.join("");
        const text = TABLE_FORMATS.csv([
          {
            run_id: "r",
            task: "t",
            model: "m",
            sample_id: 1,
            metric: null,
            prompt: [output],
            output,
            eval_score,
          },
        ]);
        const [, cells] = parse(text);
        expect(cells[6]).not.toMatch(/^\s*[=+\-@]|^[\t\r]/);
        expect([output, `'${output}`]).toContain(cells[6]);
        expect([JSON.parse(cells[5]), Number(cells[7])]).toEqual([[output], eval_score]);
      },
    ),
  ));
