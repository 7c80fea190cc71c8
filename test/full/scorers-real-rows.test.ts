import { join } from "node:path";
import { run } from "teamtune";
import { expect, test } from "vitest";
import { ROOT } from "../support/command.ts";
import { readLines, tempDir, tempFile } from "../support/files.ts";
import { startModelServer } from "../support/model-server.ts";

const data = (path) => join(ROOT, "../shared/data", path);

async function predictions(task, scorer, script) {
  const server = await startModelServer(script);
  const { out } = await run({ task, scorer, model: "simulated", baseUrl: server.url, out: tempDir() });
  return readLines(out, "predictions.jsonl");
}

const resultOf = (solution) => Number(solution.split("#### ")[1].replaceAll(",", ""));

test.each([
  ["its worked solution", (solution) => solution, 1],
  ["its result in dollars", (solution) => `So it is $${resultOf(solution).toLocaleString("en-US")}.00.`, 1],
  ["its result plus one", (solution) => `${solution}\nAnswer: ${resultOf(solution) + 1}`, 0],
])("every GSM8K gold answer is read, and scored rightly against %s", async (_, replyTo, score) => {
  const task = data("gsm8k/test.jsonl");
  const solutions = new Map(readLines(task).map(({ question, answer }) => [question.trim(), answer]));
  const lines = await predictions(task, "number", ({ user }) => replyTo(solutions.get(user)));
  expect(lines).toHaveLength(600);
  expect(lines.filter((line) => line.score !== score || line.answer === null)).toEqual([]);
});

test("f1 agrees with HotpotQA's own scorer, outside its rule for yes and no and our wider punctuation", async () => {
  const verdicts = readLines(data("hotpotqa/verdicts.jsonl")).filter(({ predicted, gold }) =>
    [predicted, gold].every(
      (text) => !/^\W*(yes|no|noanswer)\W*$/i.test(text) && !/(?![ -~])\p{P}|\n/u.test(text),
    ),
  );
  const rows = verdicts.map(({ gold }, index) => JSON.stringify({ input: `${index}`, answer: gold }));
  const task = tempFile("rows.jsonl", rows.join("\n"));
  const lines = await predictions(task, "f1", ({ user }) => `Answer: ${verdicts[Number(user)].predicted}`);
  expect(verdicts.length).toBeGreaterThan(140);
  expect(verdicts.filter(({ f1 }, index) => !(Math.abs(f1 - lines[index].score) < 1e-9))).toEqual([]);
});
