import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compare, defineTask, optimize, run } from "teamtune";
import { expect, test } from "vitest";
import { teamtune } from "./support/command.ts";
import { readLines, tempDir, tempFile } from "./support/files.ts";
import { pricedWorld, reseal, teacher } from "./support/studies.ts";
import { ALL_RULES, goldOf, inputOf, worldFile, worldRows } from "./support/world.ts";

async function bench(rows = 20) {
  const { server, options } = await pricedWorld(rows);
  const ran = (more) => run({ ...options, out: tempDir(), ...more });
  const job = (more) =>
    optimize({ ...options, method: teacher, budget: 5, splits: "4/8/20", out: tempDir(), ...more });
  return { server, ran, job };
}

/** As a release before `compare` stored it. */
function withoutMarks({ out, verdict }) {
  if (verdict) return reseal(out, "test.json", (test) => delete test.example_marks && delete test.tuned_on);
  reseal(out, "summary.json", (summary) => delete summary.scorer_id && delete summary.tuned_on);
  const lines = readLines(out, "predictions.jsonl").map(
    ({ marks: _, ...line }) => `${JSON.stringify(line)}\n`,
  );
  writeFileSync(join(out, "predictions.jsonl"), lines.join(""));
}

test("it says whether a team is better than one agent, and at what price", async () => {
  const { ran } = await bench();
  const one = await ran();
  const team = await ran({ topology: "independent", teamSize: 3, prompt: ALL_RULES });
  const wrong = readLines(one.out, "predictions.jsonl").filter(({ score }) => score === 0);

  const { code, result } = await teamtune(`compare ${one.out} ${team.out}`, { failOnWorse: true });
  expect(code).toBe(0);
  expect(result).toMatchObject({
    verdict: "better",
    delta_pp: 5 * wrong.length,
    p_value: expect.closeTo(2 / 2 ** wrong.length, 10),
    n: 20,
    improved: wrong.length,
    worsened: 0,
    base: { mean: one.mean, per_row: { model_calls: 1, total_tokens: 10, cost_usd: 0.01 }, search: null },
    rival: { mean: 1, cell: { topology: "independent", team_size: 3 }, per_row: { cost_usd: 0.03 } },
    cost_ratio: { model_calls: 3, total_tokens: 3, cost_usd: 3 },
    changed: wrong.map(({ id, gold }) => ({
      id,
      question: inputOf(id),
      base: { score: 0, answer: "unsure" },
      rival: { score: 1, answer: gold },
    })),
    notices: [],
  });

  const back = `compare ${team.out} ${one.out}`;
  const [failing, words] = await Promise.all([
    teamtune(back, { failOnWorse: true }),
    teamtune(back, {}, { terminal: true }),
  ]);
  expect(failing).toMatchObject({
    code: 20,
    result: { verdict: "worse", ci95_pp: result.ci95_pp.map((end) => -end).reverse() },
  });
  expect(words.code).toBe(0);
  expect(words.stdout).toMatch(
    /^Worse: .*0\.333× the dollars.*got worse: "question-.*"gold.*"unsure".*--json lists all/s,
  );
});

test("a run of the seed prompts against a job repeats the job's own verdict, and tells its search apart", async () => {
  const { ran, job } = await bench(32);
  const [plain, tuned] = [await ran(), await job()];
  const { verdict, delta_pp, ci95_pp, p_value, improved } = tuned;
  const expected = {
    ...{ verdict, delta_pp, ci95_pp, p_value, improved, n: 20 },
    left_out: { only_in_base: 12, only_in_rival: 0, unscored: 0, tuned_on: 0 },
    rival: {
      kind: "job",
      per_row: { cost_usd: 0.01 },
      search: { charged: 3, usage: { model_calls: 3 + 2 * 8 } },
    },
  };
  expect(await compare(plain.out, tuned.out)).toMatchObject({ ...expected, notices: [] });
  for (const stored of [plain, tuned]) withoutMarks(stored);
  expect(await compare(plain.out, tuned.out)).toMatchObject({
    ...expected,
    notices: [expect.stringMatching(/gold answers/)],
  });
});

test("rows that tuned a side's prompts are no evidence for them", async () => {
  const { ran, job } = await bench(32);
  const [plain, tuned] = [await ran(), await job()];
  const expected = {
    n: 20,
    delta_pp: tuned.delta_pp,
    left_out: { tuned_on: 12 },
    notices: [expect.stringMatching(/search saw/)],
  };
  expect(await compare(plain.out, (await ran({ prompts: tuned.out })).out)).toMatchObject(expected);

  const onTrain = await ran({ prompts: tuned.out, splits: "4/8/20", split: "train" });
  await expect(compare(plain.out, onTrain.out)).rejects.toThrow(/tuned on every row/);
  // With smaller splits, some rows that the first search saw become test rows.
  const heir = await job({ prompts: tuned.out, splits: "3/2/27" });
  expect(await compare(plain.out, heir.out)).toMatchObject({ n: 20, left_out: { tuned_on: 7 } });

  withoutMarks(tuned);
  expect(await compare(plain.out, (await ran({ prompts: tuned.out })).out)).toMatchObject(expected);
});

test("only rows that both sides scored are paired, and a split group is one piece of evidence", async () => {
  const { ran } = await bench();
  const task = defineTask({
    load: () => worldRows(20).map((row) => ({ ...row, splitGroup: `${row.id % 2}` })),
    score(answer, { id, gold }) {
      if (id === "7" && answer === gold) throw new Error("No score.");
      return { score: Number(answer === gold) };
    },
  });
  const [base, rival] = [await ran({ task, limit: 18 }), await ran({ task, offset: 1, prompt: ALL_RULES })];
  expect(await compare(base.out, rival.out)).toMatchObject({
    n: 16,
    left_out: { only_in_base: 1, only_in_rival: 2, unscored: 1 },
    verdict: "no_evidence",
    p_value: 0.5,
  });
});

test("other rows, tasks, scorers and judges are refused with the cause", async () => {
  const { ran, server } = await bench(4);
  const rows = readFileSync(worldFile(4), "utf8");
  const base = await ran();
  const cases = [
    [
      { task: tempFile("world.csv", rows.replace(inputOf(2), inputOf(9))) },
      /1 row with the same id but another question, such as "2"/,
    ],
    [{ task: tempFile("world.csv", rows.replace(goldOf(3), "other")) }, /another gold answer, such as "3"/],
    [{ task: tempFile("other.csv", rows) }, /task was "world", not "other"/],
    [{ scorer: "contains" }, /a change in the scorer/],
  ];
  const rivals = [];
  for (const [change, cause] of cases) {
    rivals.push(await ran(change));
    await expect(compare(base.out, rivals.at(-1).out)).rejects.toThrow(cause);
  }
  await expect(compare((await ran({ limit: 1 })).out, (await ran({ offset: 1 })).out)).rejects.toThrow(
    /no row in common/,
  );
  // With no judge at work, another model is just what a comparison is for.
  expect(await compare(base.out, (await ran({ model: "writer" })).out)).toMatchObject({
    cost_ratio: { cost_usd: null },
  });

  for (const stored of [base, ...rivals]) withoutMarks(stored);
  for (const index of [0, 1, 2])
    await expect(compare(base.out, rivals[index].out)).rejects.toThrow(cases[index][1]);
  expect((await compare(base.out, rivals[3].out)).notices).toEqual([expect.stringMatching(/which scorer/)]);

  server.script = () => "Answer: 1";
  const task = defineTask({
    load: () => worldRows(2),
    score: async (_, __, { judge }) => ({ score: (await judge("Well?")) && 1 }),
  });
  const judged = [await ran({ task }), await ran({ task, judgeModel: "writer" })];
  await expect(compare(judged[0].out, judged[1].out)).rejects.toThrow(
    /judge_model was "simulated", not "writer"/,
  );
});

test("a benchmark's options may give the team other tools, but not score it otherwise", async () => {
  const { ran } = await bench(4);
  const withOptions = async (task_options) => {
    const { out } = await ran();
    reseal(out, "run.json", ({ identity }) => Object.assign(identity, { task: "apps", task_options }));
    return out;
  };
  const base = await withOptions({ toolOutputChars: 100, maxTestsPerRow: 0 });
  const { notices } = await compare(base, await withOptions({ toolOutputChars: 900, maxTestsPerRow: 0 }));
  expect(notices).toEqual([expect.stringMatching(/toolOutputChars was 100, not 900/)]);
  await expect(compare(base, await withOptions({ toolOutputChars: 100, maxTestsPerRow: 3 }))).rejects.toThrow(
    /maxTestsPerRow/,
  );
});

test("a folder that is unfinished, edited or empty is refused", async () => {
  const { ran, job } = await bench(32);
  const { out } = await ran({ limit: 4 });
  await expect(compare(out, tempDir())).rejects.toThrow(/holds no run and no job/);
  await expect(compare(out, (await job({ phase: "optimize" })).out)).rejects.toThrow(/has not finished/);
  const records = join(out, "records.jsonl");
  writeFileSync(records, readFileSync(records, "utf8").replace('"score":0', '"score":1'));
  await expect(compare(out, out)).rejects.toThrow(/edited or damaged/);
  rmSync(join(out, "summary.json"));
  await expect(compare(out, out)).rejects.toThrow(/has not finished/);
});
