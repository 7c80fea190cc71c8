import fc from "fast-check";
import { optimize, run, SetupError } from "teamtune";
import { expect, test } from "vitest";
import { splitRows } from "../src/data/splits.ts";
import { readJson, readLines, tempDir, tempFile } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";
import { worldRows } from "./support/world.ts";

/** The rows of a file as a run sees them: [id, input, gold]. */
async function rowsOf(name, content, options = {}) {
  const server = await startModelServer(() => "x");
  const task = tempFile(name, content);
  const { out } = await run({
    task,
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
    concurrency: 1,
    ...options,
  });
  return readLines(out, "predictions.jsonl").map(({ id, gold }, index) => [
    id,
    server.requests[index].user,
    gold,
  ]);
}

const CLEAN = [
  ["1", "2+2, please?", "4"],
  ["2", 'say "hi"\nnow', "007"],
];

test.each([
  ["plain", "a.csv", 'question,answer\n"2+2, please?",4\n"say ""hi""\nnow",007\n'],
  ["Excel's", "a.CSV", '\ufeffQuestion,Answer\r\n"2+2, please?",4\r\n"say ""hi""\r\nnow",007\r\n'],
  ["semicolons", "a.csv", 'sep=;\ntext;label\n2+2, please?;4\n"say ""hi""\nnow";007'],
  ["tabs", "a.csv", 'text\tlabel\n2+2, please?\t4\n"say ""hi""\nnow"\t007'],
  [
    "titled, with gaps",
    "a.csv",
    'Quiz, week 1\n\n,,\n input , LABEL ,\n\n"2+2, please?", 4 ,\n,,\n"say ""hi""\nnow",007,\n\n',
  ],
  ["spaces before quotes", "a.csv", 'label, text\n4, "2+2, please?"\n007, "say ""hi""\nnow"'],
  ["pandas' index", "a.csv", ',text,label\n0,"2+2, please?",4\n1,"say ""hi""\nnow",007'],
  [
    "JSON lines",
    "a.jsonl",
    '\ufeff{"input":"2+2, please?","answer":4}\r\n\r\n{"answer":"007","input":"say \\"hi\\"\\nnow"}',
  ],
])("a %s file gives the same rows", async (_, name, content) => {
  expect(await rowsOf(name, content)).toEqual(CLEAN);
});

test("columns can be named, and ids come from an id column", async () => {
  const rows = await rowsOf("a.csv", "ID,Body Text,Team,label\nt-9,help,billing,x", {
    inputColumn: "body_text",
    answerColumn: "team",
  });
  expect(rows).toEqual([["t-9", "help", "billing"]]);
});

test.each([
  ["a.csv", "foo,bar\n1,2", /no column with a usual name for the input.*--input-column.*"foo", "bar"/],
  ["a.csv", "text,label,answer\na,b,c", /several columns that could be the answer.*"label", "answer"/],
  ["a.csv", "text,label\na,b\nhello, world,c", /line 3, has 3 cells/],
  ["a.csv", 'text,label\n"a\nb",c\n\nd,', /line 5, has nothing under "label"/],
  ["a.csv", 'text,label\na,b\n"open,c\nd,e', /line 3, is not valid CSV/],
  ["a.csv", "id,text,label\n1,a,b\n1,c,d", /Two rows .* have the id "1"/],
  ["a.csv", "text,label,split\na,b,holdout", /line 2, has the split "holdout"/],
  ["a.csv", "text,label,,\nhello, world,c,,", /line 2, has 3 cells/],
  ["a.csv", 'text,label\na,"two\nlines"', /row "1": it is missing, or does not fit on one line/],
  ["a.csv", "text,label\n", /has no rows/],
  ["a.csv", "", /has no rows/],
  ["a.csv", Buffer.from("text,label\ncaf\xe9,b", "latin1"), /not UTF-8/],
  ["a.jsonl", '{"text":"a","label":"b"}\n{"text":', /line 2, is not a JSON object/],
  ["a.jsonl", '{"text":"a","label":"b"}\n{"text":"c"}', /line 2, has nothing under "label"/],
])("a bad %s is refused with its cause: %j", async (name, content, message) => {
  const failure = await rowsOf(name, content).catch((error) => error);
  expect(failure).toBeInstanceOf(SetupError);
  expect(failure.message).toMatch(message);
});

test.each([
  [8, [3, 2, 3]],
  [100, [37, 25, 38]],
  [600, [150, 50, 400]],
  [5000, [150, 50, 1000]],
])("%d rows are split by rule", (count, sizes) => {
  const { train, validation, test } = splitRows(worldRows(count), {}, () => {});
  expect([train.length, validation.length, test.length]).toEqual(sizes);
});

test("rows with the same input stay in one split, and no row is lost", () => {
  const inputs = fc.array(fc.tuple(fc.nat(60), fc.boolean()), { minLength: 40, maxLength: 120 });
  fc.assert(
    fc.property(inputs, (drawn) => {
      const rows = drawn.map(([n, loud], id) => ({
        id: `${id}`,
        input: loud ? `ASK  ${n}` : `ask ${n}`,
        gold: n,
      }));
      const splits = Object.values(splitRows(rows, {}, () => {}));
      const homes = splits.flatMap((split) => [...new Set(split.map(({ gold }) => gold))]);
      expect(new Set(homes).size).toBe(homes.length);
      expect(splits.flat()).toHaveLength(rows.length);
    }),
  );
});

async function splitsOf(content, options = {}) {
  const server = await startModelServer(() => "x");
  const notices = [];
  const { out } = await optimize({
    task: tempFile("a.csv", content),
    method: "identity",
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
    onProgress: (progress) => progress.kind === "notice" && notices.push(progress.text),
    ...options,
  });
  const { training_ids, validation_ids } = readJson(out, "optimization.json");
  return {
    ids: [training_ids, validation_ids, readJson(out, "test.json").example_ids],
    notices: notices.join("\n"),
  };
}

test("a split column is obeyed, but a train row that repeats a test input is left out", async () => {
  const { ids, notices } = await splitsOf(
    "text,label,Split\na,x,Train\nb,x,dev\nc,x,TEST\nC,x,train\nd,x,val",
  );
  expect(ids).toEqual([["1"], ["2", "5"], ["3"]]);
  expect(notices).toMatch(/Left out 1 row/);
});

test("a file with only train and test rows lends some train rows to validation", async () => {
  const lines = [..."abcdefgh"].map((text) => `${text},x,train`);
  const { ids } = await splitsOf(["text,label,split", ...lines, "z,x,test"].join("\n"));
  expect(ids.map((split) => split.length)).toEqual([6, 2, 1]);
});

test("the shuffle is the same for every seed, and sizes can be asked for", async () => {
  const content = ["text,label", ...[..."abcdefghijkl"].map((text) => `${text},x`)].join("\n");
  const [first, second] = await Promise.all(
    [0, 7].map((seed) => splitsOf(content, { seed, splits: "4/3/2" })),
  );
  expect(first.ids.map((split) => split.length)).toEqual([4, 3, 2]);
  expect(second.ids).toEqual(first.ids);
});

test("sizes thin out a split column and never move a row", async () => {
  const lines = [..."abcdefghi"].map((text, index) => `${text},x,${["train", "val", "test"][index % 3]}`);
  const { ids } = await splitsOf(["text,label,split", ...lines].join("\n"), { splits: "2/1/3" });
  expect(ids.map((split) => split.map((id) => (id - 1) % 3))).toEqual([[0, 0], [1], [2, 2, 2]]);
});
