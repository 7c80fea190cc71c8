import fc from "fast-check";
import { expect, test } from "vitest";
import { strip, words } from "../../src/data/python-text.ts";
import { compareOutput, compareResult } from "../../src/tasks/benchmarks/lcb/compare.ts";
import { unpackTests } from "../../src/tasks/benchmarks/lcb/packed-tests.ts";
import { readJsonValue, readLiteralAsJson, toJson } from "../../src/tasks/python/values.ts";
import { python } from "../support/sandbox-programs.ts";

// The scorers compare in TypeScript, so that no expected value goes near a program. Python is the judge of that.

/** Python's value of an expression in `x` for each case, or null where it raises. */
const inPython = (expression, cases) =>
  JSON.parse(
    python(
      `import ast, base64, json, pickle, sys, zlib
from decimal import Decimal
def value(x):
    try: return ${expression}
    except Exception: return None
print(json.dumps([value(x) for x in json.loads(sys.stdin.buffer.read())]))`,
      JSON.stringify(cases),
    ),
  );
const madeOf = (pieces, maxLength) =>
  fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength });

test("white space is Python's", () => {
  const cases = Array.from({ length: 0x3100 }, (_, code) => String.fromCharCode(code))
    .concat("\ufeff")
    .map((char) => `${char}a${char}b${char}`);
  expect(cases.map((text) => [strip(text), words(text)])).toEqual(inPython("[x.strip(), x.split()]", cases));
});

test("numbers in lcb's output are equal where Decimal says so", () => {
  const word = madeOf(["0", "0", "1", "10", ".", "-", "+", "e", "_", "inf", "nan"], 4);
  const cases = fc.sample(fc.tuple(word, word), 30_000).filter(([a, b]) => a !== b);
  const equal = inPython("Decimal(x[0]) == Decimal(x[1])", cases);
  expect(equal.filter(Boolean).length).toBeGreaterThan(100);
  expect(cases.filter(([a, b], index) => (compareOutput(a, b) === "pass") !== Boolean(equal[index]))).toEqual(
    [],
  );
});

test("results are equal where Python's == says so", () => {
  const atoms = [
    "1",
    "1.0",
    "true",
    "0",
    "-0.0",
    "false",
    "null",
    '"1"',
    '"null"',
    "1e22",
    `1${"0".repeat(22)}`,
    "1e23",
    `1${"0".repeat(23)}`,
    "Infinity",
  ];
  const values = atoms.flatMap((atom) => [atom, `[${atom}]`, `[${atom}, 1]`, `{"a": ${atom}}`]);
  const cases = values.flatMap((a) => values.map((b) => [a, b]));
  expect(cases.map(([a, b]) => compareResult(a, b) === "pass")).toEqual(
    inPython("json.loads(x[0]) == json.loads(x[1])", cases),
  );
});

test("JSON is taken and refused as json.loads does, and written back unchanged", () => {
  const pieces = [
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    " ",
    '"',
    '"a"',
    "\\",
    "1",
    "0",
    ".",
    "e",
    "-",
    "NaN",
    "true",
    "[1]",
  ];
  const cases = [...fc.sample(madeOf(pieces, 5), 20_000), ...fc.sample(fc.json(), 300)];
  const ours = cases.map(readJsonValue).map((value) => (value === undefined ? "" : toJson(value)));
  const plain = (texts) => inPython("repr(json.loads(x)).replace('-0.0', '0.0')", texts);
  expect(plain(ours)).toEqual(plain(cases));
});

test("what Python prints as a literal is read back", () => {
  const json = fc.sample(fc.json({ stringUnit: "binary" }), 500);
  const literals = [
    ...inPython("ascii(json.loads(x))", json),
    "(1,)",
    "((1), 2.)",
    "()",
    "{1: 'a',}",
    "'\\q\\101\\n'",
  ];
  const ours = literals.map((literal) => toJson(readLiteralAsJson(literal)));
  expect(inPython("json.dumps(json.loads(x))", ours)).toEqual(
    inPython("json.dumps(ast.literal_eval(x))", literals),
  );
});

test("tests that Python pickled unpack, at every size and protocol", () => {
  const inputs = [1, 300, 70_000].map((length) => "é".repeat(length));
  const cases = [2, 3, 4, 5].flatMap((protocol) =>
    inputs.map((input) => [protocol, [{ input, output: "" }]]),
  );
  const texts = inPython(
    "base64.b64encode(zlib.compress(pickle.dumps(json.dumps(x[1]), x[0]))).decode()",
    cases,
  );
  expect(texts.map((text) => unpackTests(text)[0].input)).toEqual(cases.map(([, [{ input }]]) => input));
});
