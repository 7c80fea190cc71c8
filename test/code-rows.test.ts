import { appendFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "../src/base/digest.ts";
import { apps } from "../src/tasks/benchmarks/apps/problems.ts";
import appsTask from "../src/tasks/benchmarks/apps/task.ts";
import { unpackTests } from "../src/tasks/benchmarks/lcb/packed-tests.ts";
import { liveCodeBench as lcb } from "../src/tasks/benchmarks/lcb/problems.ts";
import lcbTask from "../src/tasks/benchmarks/lcb/task.ts";
import { loadProblems } from "../src/tasks/code/rows.ts";
import { appsRow, asLines, lcbRow, packed, pickled, rowsFile, serveFiles } from "./support/code-rows.ts";
import { tempFile } from "./support/files.ts";

// A task's own `load` first tries the sandbox, which needs more than Node. test/full goes through it.
async function load(set, options) {
  const notices = [];
  const onProgress = ({ text }) => text && notices.push(text);
  const rows = await loadProblems(set, options, { signal: new AbortController().signal, onProgress });
  return { rows, ids: rows.map(({ id }) => id), notices: notices.join("\n") };
}

const TESTS = [["secret input", "secret output"]];
const JSON_TESTS = '[{"input": "é", "output": "2", "testtype": "stdin"}]';
const SIZE = Buffer.byteLength(JSON_TESTS);

test("lcb reads its six files from the Hub at the pinned commit, in order, and then needs no network", async () => {
  const files = lcb.hub.files.map((file, index) => [file, asLines([lcbRow(`${9 - index}`, TESTS)])]);
  const asked = await serveFiles(lcb.hub, {
    ...Object.fromEntries(files),
    "code_generation_lite.py": "exit()",
  });
  expect((await load(lcb, {})).ids).toEqual(["9", "8", "7", "6", "5", "4"]);
  expect(asked.splice(0)).toHaveLength(7);
  expect((await load(lcb, {})).notices).toBe(`Read 6 rows from ${lcb.hub.repo}@${lcb.hub.revision}.`);
  expect(asked).toEqual([]);
});

test("a row's JSON holds neither its tests nor a path, and changes only with its tests", async () => {
  const json = async (tests) =>
    canonicalJson((await load(lcb, { data: rowsFile(lcbRow("a", tests)) })).rows[0]);
  expect(JSON.parse(await json(TESTS)).gold).toEqual({ tests_sha256: expect.stringMatching(/^\w{64}$/) });
  expect(await json(TESTS)).toBe(await json(TESTS));
  expect(await json(TESTS)).not.toBe(await json([["1", "2"]]));
});

test("filters keep their rows, and dropped rows are counted", async () => {
  const data = rowsFile(
    lcbRow("a", TESTS, { difficulty: "Hard" }),
    lcbRow("no tests", []),
    lcbRow("b", TESTS, { difficulty: "hard", platform: "leetcode" }),
    lcbRow("placeholder", TESTS, { private_test_cases: "[]" }),
    lcbRow("no question", TESTS, { question_content: " \x1c" }),
    lcbRow("c", TESTS),
  );
  expect((await load(lcb, { data })).notices).toMatch(
    /Read 3 rows .* Left out 3 rows with no question or no tests/,
  );
  expect((await load(lcb, { data, difficulty: "hard" })).ids).toEqual(["a", "b"]);
  expect((await load(lcb, { data, difficulty: "hard", platform: "leetcode" })).ids).toEqual(["b"]);
  await expect(load(lcb, { data, platform: "codeforces" })).rejects.toThrow("fits --platform codeforces");
});

test("each row finds its own tests, whatever the file's line ends, mark and empty lines", async () => {
  const suites = fc.array(fc.string({ unit: "grapheme" }), { minLength: 1, maxLength: 5 });
  const endings = fc.constantFrom("\n", "\r\n", "\n\n \n");
  await fc.assert(
    fc.asyncProperty(suites, endings, fc.constantFrom("", "\ufeff"), async (texts, ending, mark) => {
      const lines = texts.map((text, id) =>
        JSON.stringify(appsRow(id, { inputs: [text], outputs: [`${id}`] })),
      );
      const { rows } = await load(apps, { data: tempFile("rows.jsonl", mark + lines.join(ending)) });
      expect(await Promise.all(rows.map(({ gold }) => gold.read()))).toEqual(
        texts.map((input, id) => [{ input, expected: `${id}` }]),
      );
    }),
    { numRuns: 20 },
  );
});

test("a large file is indexed once, and again when it changes", async () => {
  const long = "7".repeat(11e6);
  const data = rowsFile(...[0, 1].map((id) => appsRow(id, { inputs: [long], outputs: [`${id}`] })));
  expect((await load(apps, { data })).notices).toContain("Indexing");
  const { notices, rows } = await load(apps, { data });
  expect(notices).not.toContain("Indexing");
  const [{ input, expected }] = await rows[1].gold.read();
  expect([input === long, expected]).toEqual([true, "1"]);
  appendFileSync(data, asLines([appsRow(2, { inputs: ["1"], outputs: ["2"] })]));
  expect((await load(apps, { data })).ids).toEqual(["0", "1", "2"]);
});

test("a file that changes under a run stops it, and is not scored on", async () => {
  const row = (output) => appsRow(0, { inputs: ["1"], outputs: [output] });
  const data = rowsFile(row("2"));
  const { rows } = await load(apps, { data });
  writeFileSync(data, asLines([row("3")]));
  await expect(rows[0].gold.read()).rejects.toMatchObject({ name: "SetupError", message: /has changed/ });
});

test.each([
  ["", "has no row to run"],
  ['{"question_id": "a"', "line 1, is not a JSON object"],
  [
    `\n${asLines([appsRow(0, "")])}`,
    "line 2, is not a row of livecodebench/code_generation_lite (question_id:",
  ],
  [asLines([lcbRow("a", [], { private_test_cases: "words" })]), "neither JSON nor base64 of zlib"],
  [Buffer.from([0xff, 0xfe, 0x7b, 0]), "is not UTF-8"],
])("a bad file is refused with its cause: %#", async (content, message) => {
  await expect(load(lcb, { data: tempFile("rows.jsonl", content) })).rejects.toMatchObject({
    name: "SetupError",
    message: expect.stringContaining(message),
  });
});

test.each([
  ["plain JSON", JSON_TESTS],
  ["compressed JSON", packed(JSON_TESTS)],
  ["a long pickled string", pickled(JSON_TESTS)],
  [
    "a short one in a frame",
    packed([0x80, 4, 0x95, SIZE + 4, 0, 0, 0, 0, 0, 0, 0, 0x8c, SIZE], JSON_TESTS, [0x94, 0x2e]),
  ],
])("private tests unpack from %s", (_, text) => {
  expect(unpackTests(text)).toEqual([{ input: "é", expected: "2" }]);
});

test.each([
  ["names a function", packed([0x80, 2], "cbuiltins\nlen\n(]tR.")],
  ["goes on after its string", packed([0x80, 4, 0x8c, SIZE], JSON_TESTS, "cbuiltins\nlen\n.")],
  ["is cut short", packed([0x80, 4, 0x58, 255, 0, 0, 0], "[]")],
  ["has no length", packed([0x80, 4, 0x58, 1])],
])("a pickle that %s is refused", (_, text) => {
  expect(() => unpackTests(text)).toThrow("a pickle of something other than one string");
});

test("apps keeps the spelling of a call's values, joins lines, and drops what is malformed", async () => {
  const data = rowsFile(
    appsRow(0, '{"fn_name": "f", "inputs": [[1.0, 12345678901234567890, NaN]], "outputs": [[1]]}'),
    { ...appsRow(undefined, { inputs: [["1", "2"]], outputs: [["3", 4]] }), problem_id: 7 },
    appsRow(1, ""),
    appsRow(2, "{"),
    appsRow(3, { inputs: [], outputs: ["1"] }),
  );
  const { rows, ids, notices } = await load(apps, { data });
  expect(ids).toEqual(["0", "7"]);
  expect(notices).toContain("Left out 3 rows");
  expect(await rows[0].gold.read()).toEqual([{ input: "[1.0, 12345678901234567890, NaN]", expected: "[1]" }]);
  expect(await rows[1].gold.read()).toEqual([{ input: "1\n2", expected: "3\n4" }]);
});

test("a message shows the starter code, and says how the program is run", async () => {
  const suite = { inputs: ["1"], outputs: ["1"] };
  const starter = { starter_code: "  def f(n):\n\t" };
  const messages = async (task, set, ...rows) =>
    (await load(set, { data: rowsFile(...rows) })).rows.map(({ input }) => task.message(input));

  const [called, piped] = await messages(
    appsTask,
    apps,
    appsRow(0, { ...suite, fn_name: "f" }),
    appsRow(1, suite, starter),
  );
  expect(called).toMatch(/^QUESTION:\nProblem 0\.\n\nThe tests call `f`.*ANSWER:$/s);
  expect(piped).toMatch(/```python\n {2}def f\(n\):\n```.*standard input/s);

  const both = await messages(
    lcbTask,
    lcb,
    lcbRow("a", TESTS, { call: "f", ...starter }),
    lcbRow("b", TESTS),
  );
  expect(both.map((text) => [text.includes("def f"), text.includes("standard input")])).toEqual([
    [true, false],
    [false, true],
  ]);
});
