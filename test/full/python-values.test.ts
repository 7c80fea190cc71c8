import fc from "fast-check";
import { expect, test } from "vitest";
import { isEqual, readLiteral } from "../../src/tasks/python/values.ts";
import { python } from "../support/sandbox-programs.ts";

/** Python's value of an expression in `x` for each case, or null where it raises. */
const inPython = (expression, cases) =>
  JSON.parse(
    python(
      `import json, sys, warnings
from ast import literal_eval
warnings.simplefilter("ignore")
def typed(v):
    if isinstance(v, dict): return ["dict", [[typed(key), typed(v[key])] for key in v]]
    if isinstance(v, set): return ["set", len(v)]
    if isinstance(v, (list, tuple)): return [type(v).__name__, [typed(item) for item in v]]
    if isinstance(v, float): return ["float", v if abs(v) < 1e999 else "inf"]
    return ["int", str(v)] if type(v) is int else [v]
def value(x):
    try: return json.dumps(${expression})
    except Exception: return "null"
print("[" + ",".join(value(x) for x in json.loads(sys.stdin.buffer.read())) + "]")`,
      JSON.stringify(cases),
    ),
  );

function typed(value) {
  if (value === undefined) return null;
  if (value instanceof Map) return ["dict", [...value].map((entry) => entry.map(typed))];
  if (value instanceof Set) return ["set", value.size];
  if (Array.isArray(value)) return ["list", value.map(typed)];
  if (value?.tuple) return ["tuple", value.tuple.map(typed)];
  if (typeof value === "number") return ["float", Number.isFinite(value) ? value : "inf"];
  return typeof value === "bigint" ? ["int", `${value}`] : [value];
}

const madeOf = (pieces) => fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 7 });
const { literal } = fc.letrec((tie) => {
  const items = (item) => fc.array(item, { maxLength: 2 });
  const atom = fc.constantFrom("1", "1.0", "True", "0", "-0.0", "None", "'1'", '"1"', "set()");
  const entry = fc.tuple(fc.oneof(atom, tie("literal")), tie("literal")).map((pair) => pair.join(": "));
  return {
    literal: fc.oneof(
      { maxDepth: 2 },
      atom,
      ...["[]", "()", "{}"].map(([open, close]) => items(tie("literal")).map((all) => open + all + close)),
      items(entry).map((all) => `{${all}}`),
    ),
  };
});

test.each([
  ["numbers", madeOf([..."0017_.e-+, ()xo", "0x", "True"])],
  ["strings", madeOf(["'", "'", '"', "'''", '"""', "'a'", "\\", "\n", "\r", " ", "r", "u", "x41", "n", "7"])],
  ["brackets and lines", madeOf([..."[](){},,:11 \n#", "'a'", "None", "set", "\\\n"])],
  ["nested values", literal],
])("%s are taken and refused as ast.literal_eval does", (_, texts) => {
  const named = ["1,234", "007", "1_000", "1990-11-12", "'a' \"b\"", "{1: 'a', 1.0: 'b',}", "9".repeat(40)];
  const cases = [...new Set([...fc.sample(texts, 15_000), ...named])];
  const expected = inPython("typed(literal_eval(x))", cases);
  expect(expected.filter(Boolean).length).toBeGreaterThan(100);
  const differing = cases.filter(
    (text, index) => JSON.stringify(typed(readLiteral(text))) !== JSON.stringify(expected[index]),
  );
  expect(differing).toEqual([]);
});

test("literals are equal where Python's == says so", () => {
  const cases = fc.sample(fc.tuple(literal, literal), 15_000).filter(([a, b]) => a !== b);
  const equal = inPython("literal_eval(x[0]) == literal_eval(x[1])", cases);
  expect(equal.filter(Boolean).length).toBeGreaterThan(50);
  expect(
    cases.filter(([a, b], index) => isEqual(readLiteral(a), readLiteral(b)) !== Boolean(equal[index])),
  ).toEqual([]);
});
