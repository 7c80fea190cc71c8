import fc from "fast-check";
import { expect, test } from "vitest";
import { BENCHMARKS, invented, jsonLines, runBenchmark, scored } from "./support/benchmarks.ts";

async function expectAnswers(task, cases) {
  const predictions = await scored(
    task,
    cases.map(([reply]) => [reply]),
  );
  expect(predictions.map(({ answer }, n) => [cases[n][0], answer])).toEqual(cases);
}

test("gpqa finds the letter that a reply chose", () =>
  expectAnswers("gpqa", [
    ["Answer: B\nThis answer depends on pH.", "B"],
    ["Final answer: C\nSome would answer D.", "C"],
    ["Answer: A\nNo, wait.\nAnswer: D", "D"],
    ["ANSWER: $B$", "B"],
    ["ANSWER: **B**", "B"],
    ["**Answer:** (B)", "B"],
    ["Answer: <letter>B</letter>", "B"],
    ["answer: c.", "C"],
    ["Answer:\n\nD", "D"],
    ["Answer:\nA catalyst speeds it up, so the answer is C.", "C"],
    ["Maybe the answer is A.\nNo.\nFinal Answer: Option C", "C"],
    ["Answer: Option B\n\nOption A fails.", "B"],
    ["Answer: A\nWait.\n**Final Answer:**\n**C**", "C"],
    ['Answer："C"', "C"],
    ["The answer is B", "B"],
    ["Option A fails.\n\\boxed{C}", "C"],
    ["\\[ \\boxed{\\text{(D)}} \\]", "D"],
    ["The best choice is (C), I think.", "C"],
    ["After all that:\nB. quartz", "B"],
    ["Answer: b TERMINATE", "B"],
    ["<think>Answer: A</think>(C)", "C"],
    ["Answer: Both", null],
    ["Answer: B12", null],
    ["Answer: Bé", null],
    ["Answer: <A-D>", null],
    ["The answer is a salt.", null],
  ]));

test("math takes the last box, to its matching brace", () =>
  expectAnswers("math", [
    ["\\boxed{1} or \\boxed{ \\frac{1}{2} }", "\\frac{1}{2}"],
    ["\\boxed{\\{1, 2\\}}", "\\{1, 2\\}"],
    ["\\boxed{1} then \\boxed{\\frac{1}{", null],
    ["\\fbox{1}, \\boxed 5", null],
    ["\\boxed{}", null],
  ]));

test("math scores by the published equivalence, quirks and all", async () => {
  const cases = [
    ["\\dfrac12", "\\frac{1}{2}", 1],
    [".5", "1/2", 1],
    ["x = 90^\\circ", "90", 1],
    ["abc = 3", "3", 0],
    ["😀😀=3", "3", 1],
    ["x=y=3", "y=3", 0],
    ["\\left( \\sqrt3, 5\\% \\right)", "(\\sqrt{3},5)", 1],
    ["5 \\text{ cm}", "5", 1],
    ["\\frac1{72}", "\\frac{1}{72}", 1],
    ["0.25", "\\frac{1}{4}", 0],
    ["-1/2", "-\\frac{1}{2}", 0],
    ["-0/2", "\\frac{-0}{2}", 0],
    ["\\frac12+\\frac3", "\\frac{1}{2}+\\frac3", 0],
    ["\\frac12 + \\frac3", "\\frac12+\\frac3", 1],
    // A fault on either side compares both as they were written.
    ["1 \\text{ a} \\text{ b}", "1", 0],
    ["2 \\sqrt", "2\\sqrt", 0],
    ["2 \\frac", "2\\frac", 0],
    ["2 \\frac", "2 \\frac", 1],
  ];
  const predictions = await scored(
    "math",
    cases.map(([answer, gold]) => [`\\boxed{${answer}}`, gold]),
  );
  expect(predictions.map(({ score }, n) => cases[n].with(2, score))).toEqual(cases);
  expect(predictions[10].feedback).toMatch(
    /is wrong.*"\\frac\{-1\}\{2\}" and "-\\frac\{1\}\{2\}".*Question:\nInvented.*Reply:\n\\boxed\{-1\/2\}/s,
  );
});

test("hotpotqa finds the short answer", () =>
  expectAnswers("hotpotqa", [
    ["The answer is Paris.", "Paris"],
    ["**Answer**: Paris", "Paris"],
    ["Final answer: **Paris**,\nI hope this answer helps", "Paris"],
    ["Answer:\nParis\nTERMINATE", "Paris"],
    ["It is in France.\n\nParis.\nTERMINATE", "Paris"],
    ["Answer: “Paris”", "“Paris”"],
    ["TERMINATE", null],
    [{ text: "First I will look up", finishReason: "length" }, null],
  ]));

test("hotpotqa scores an exact match, and records the published measures", async () => {
  const cases = [
    ["The U.S.-born, an actor", "usborn actor", [1, 1, 1, 1]],
    ["The final answer is $\\boxed{\\text{Paris}}$", "Paris", [1, 1, 1, 1]],
    ["ïda", "Aïda", [0, 0, 0, 0]],
    ["New\x85York", "new york", [1, 1, 1, 1]],
    ["new new york", "New York", [0, 0.8, 0.6667, 1]],
    ["yes it is", "yes", [0, 0, 0, 0]],
    ["no", "No Doubt", [0, 0, 0, 0]],
    ["The The", "The The", [1, 0, 0, 0]],
  ];
  const predictions = await scored(
    "hotpotqa",
    cases.map(([answer, gold]) => [`Answer: ${answer}`, gold]),
  );
  expect(predictions.map(({ score, metrics }) => ({ score, ...metrics }))).toEqual(
    cases.map(([, , [em, f1, precision, recall]]) => ({ score: em, em, f1, precision, recall })),
  );
});

test.each([
  ["math", ["\\boxed{7}", "\\boxed{\\frac{0}{7}}", "\\boxed{0/7}", "none"]],
  ["hotpotqa", ["Answer: Rome", "Answer: Port 0", "Answer: the port 0!", "Answer: Oslo"]],
])("%s members vote together when the scorer would not tell them apart", async (task, replies) => {
  const options = {
    topology: "independent",
    concurrency: 1,
    taskOptions: { data: jsonLines(invented(task, 1)) },
  };
  expect((await runBenchmark(task, () => replies.shift(), options)).result.mean).toBe(1);
});

const PIECES = [
  "Answer:",
  "answer is ",
  "option ",
  "\\boxed{",
  "{",
  "}",
  "\\frac",
  "\\sqrt",
  "\\text{ ",
  "(",
  "*",
  "=",
  ".",
  ",",
  "/",
  "1",
  "a",
  "B",
  "the ",
  " ",
  "\n",
];

test.each(Object.keys(BENCHMARKS))("%s gives any reply a 0 or a 1, and never throws", async (task) => {
  const piece = fc.oneof(
    { arbitrary: fc.constantFrom(...PIECES), weight: 5 },
    { arbitrary: fc.string({ unit: "binary" }), weight: 1 },
  );
  const texts = fc.sample(fc.array(piece, { maxLength: 12 }), 150).map((pieces) => pieces.join(""));
  // A search that backtracked over these would not end.
  const floods = PIECES.map((piece) => `${piece.repeat(200_000 / piece.length)}x`);
  const replies = [...texts, ...floods].flatMap((text) => [text, `Answer: \\boxed{x${text}}`]);
  const predictions = await scored(
    task,
    replies.map((reply) => [reply]),
  );
  expect(
    predictions.filter(({ score, feedback }) => ![0, 1].includes(score) || /extract: /.test(feedback)),
  ).toEqual([]);
  expect(Math.max(...predictions.map(({ feedback }) => feedback.length))).toBeLessThan(5000);
});
