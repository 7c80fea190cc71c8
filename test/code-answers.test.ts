import fc from "fast-check";
import { expect, test } from "vitest";
import * as apps from "../src/tasks/benchmarks/apps/compare.ts";
import * as lcb from "../src/tasks/benchmarks/lcb/compare.ts";
import { candidatePrograms, sameProgram } from "../src/tasks/code/code-blocks.ts";
import { block } from "./support/code-rows.ts";

test.each([
  [
    "labelled blocks come first, each kind last first",
    "```\na\n```\n```py\nb\n```\n```Python\nc\n```\n```\nd\n```",
    "c b d a",
  ],
  ["prose between blocks is no block", "```json\n1\n```\nprose\n```text\n2\n```", ""],
  ["an unclosed fence does not count", "```python\na\n```\n```python\nb", "a"],
  [
    "data and empty blocks are passed over",
    "```python\na\n```\n```python\n[1]\n```\n```py\n {}\n```\n```py\n\n```",
    "a",
  ],
  ["fences may share a line with text", "Here: ```python\na```", "a"],
  ["a fence that prose mentions opens nothing", "I use ``` for code.\n```python\r\na\r\n```", "a"],
  ["the manager's stop word is no code", "```python\na\nTERMINATE\n``` TERMINATE", "a"],
  ["code in the line before a fence does not hide it", "With `input()`, it is: ```python\na\n```", "a"],
  ["text may follow a closing fence", "```python3\na\n```</answer>\n```py\nb\n``` **TERMINATE**", "b a"],
  [
    "an abandoned draft does not swallow the next block",
    "```python\na(\nOnce more.\n```python\nb\n```",
    "b a(\nOnce more.",
  ],
  ["a body may be indented", "1. ```python\n   if a:\n     b\n\n   c\n   ```", "if a:\n  b\n\nc"],
  ["a sample after a colon is a block", "Sample: ```\n1 2\n```\nSo:\n```python\na\n```", "a 1 2"],
  ["a longer fence holds a shorter one", "````python\n#```\n````", "#```"],
])("%s", (_, reply, programs) => {
  expect(candidatePrograms(reply).join(" ")).toBe(programs);
});

test("a block in a list loses the list's indentation", () => {
  expect(candidatePrograms("1. Code:\n   ```python\n   if a:\n       b\n   c\n   ```")).toEqual([
    "if a:\n    b\nc",
  ]);
});

test("any program comes back from its block", () => {
  const line = fc.string({ unit: fc.constantFrom("a", " ", "`", "```", "#", "python") });
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      const program = ["x", ...lines, "y"].join("\n");
      expect(candidatePrograms(`Thus:\n${block(program)}\nDone.`)).toEqual([program]);
    }),
  );
});

test("programs vote together across empty lines, but not across indentation", () => {
  expect(sameProgram("if a:  \n\n  b\nc", "if a:\n  b\nc")).toBe(true);
  expect(sameProgram("if a:\n  b\n  c", "if a:\n  b\nc")).toBe(false);
});

test.each([
  ["\n a \nb\n", "a\n b", "pass", "fail"],
  ["a  \nb", "a\nb\n", "pass", "pass"],
  ["1.0  2e1", "1 20", "pass", "lenient"],
  ["1\n2", "1 2", "fail", "lenient"],
  ["1000001", "1000000", "fail", "lenient"],
  ["50000000000000001", "50000000000000000", "fail", "lenient"],
  ["1.001", "1", "fail", "fail"],
  ["a 1.0", "a 1", "fail", "fail"],
  ["yes", "YES", "fail", "fail"],
  ["0x10", "16", "fail", "fail"],
  ["1", "1e999", "fail", "fail"],
  ["", "0", "fail", "fail"],
  ["\ufeff1", "1", "fail", "fail"],
])("output %j for %j: lcb says %s, apps says %s", (actual, expected, ...verdicts) => {
  expect([lcb, apps].map(({ compareOutput }) => compareOutput(actual, expected))).toEqual(verdicts);
});

test.each([
  ["[true, 2.0]", "[1, 2]", "pass", "pass"],
  ['{"a": 1, "b": null}', '{"b": null, "a": 1}', "pass", "pass"],
  ["9007199254740993", "9007199254740992", "fail", "lenient"],
  ["NaN", "NaN", "fail", "fail"],
  ["null", '"null"', "fail", "pass"],
  ["false", "[false]", "fail", "pass"],
  ['[1, "a"]', `"(1, 'a')"`, "fail", "pass"],
  ['"1"', "1", "fail", "fail"],
  ["[2, 1, 1]", "[1, 2]", "fail", "lenient"],
  ['"ab"', '"ba"', "fail", "lenient"],
  ['"ab"', '["ba"]', "fail", "fail"],
  ["[2, 1]", "[[1, 2]]", "fail", "fail"],
  ["[[1], [2]]", "[1, 2.000001]", "fail", "lenient"],
  ["[0.2001, 0.1]", "[0.1, 0.2]", "fail", "lenient"],
  ["[[2], [1]]", "[[1], [2]]", "fail", "fail"],
  ["null", "[]", "fail", "fail"],
  ["", "null", "fail", "fail"],
])("result %s for %s: lcb says %s, apps says %s", (actual, expected, ...verdicts) => {
  expect([lcb, apps].map(({ compareResult }) => compareResult(actual, expected))).toEqual(verdicts);
});
