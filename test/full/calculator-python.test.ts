import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { calculated } from "../support/benchmarks.ts";

// It is given only the expressions that are drawn below. Infinite and complex results are errors in the calculator.
const PYTHON = `
import json, math, sys
for expression in json.load(sys.stdin):
    try:
        value = eval(expression, dict(vars(math)))
        print(value if type(value) is int or math.isfinite(value) else "ERROR")
    except Exception:
        print("ERROR")
`;

async function besidePython(arbitrary, count) {
  const expressions = fc.sample(arbitrary, count);
  const printed = execFileSync("python3", ["-c", PYTHON], {
    input: JSON.stringify(expressions),
    encoding: "utf8",
  }).split("\n");
  const cases = (await calculated(expressions)).map((result, n) => ({
    expression: expressions[n],
    ours: result.replace(/^ERROR.*/, "ERROR"),
    python: printed[n],
  }));
  expect(cases.filter(({ python }) => python !== "ERROR").length).toBeGreaterThan(count / 2);
  return cases;
}

const joined = (...parts) =>
  fc
    .tuple(...parts.map((part) => (typeof part === "string" ? fc.constant(part) : part)))
    .map((texts) => texts.join(""));
const integer = (min, max) => fc.integer({ min, max });
const number = fc.oneof(
  joined(integer(-9, 20)),
  joined(fc.bigInt(0n, 10n ** 30n)),
  joined(integer(-99, 999), ".", integer(0, 999)),
  joined(integer(1, 99), "e", integer(-20, 20)),
);

const isClose = ({ ours, python }) =>
  ours === python ||
  (/[.e]/.test(ours) && /[.e]/.test(python) && Math.abs(ours - python) <= 1e-15 * Math.abs(python));

test("arithmetic prints exactly what Python prints", async () => {
  const { expression } = fc.letrec((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      number,
      joined(
        tie("expression"),
        fc.constantFrom(" + ", " - ", " * ", " / ", " // ", " % "),
        tie("expression"),
      ),
      joined(fc.constantFrom("(", "-(", "floor(", "ceil("), tie("expression"), ")"),
      joined(integer(-20, 20), "**", integer(0, 40)),
    ),
  }));
  const cases = await besidePython(
    joined(expression, fc.constantFrom("+", "*", "/", "//", "%"), expression),
    10_000,
  );
  expect(cases.filter(({ ours, python }) => ours !== python)).toEqual([]);
});

test("functions and powers of floats differ from Python's in the last digit at most", async () => {
  const names = "sqrt log log10 log2 exp sin cos tan asin acos atan".split(" ");
  const cases = await besidePython(
    fc.oneof(
      joined(fc.constantFrom(...names), "(", fc.oneof(number, joined(".", integer(0, 999))), ")"),
      joined(fc.constantFrom("log", "pow"), "(", number, ", ", integer(-3, 12), ")"),
      joined("(", number, ")**", integer(-12, 12), fc.constantFrom("", ".0", ".5")),
      joined("log(", integer(2, 99), "**", integer(1, 900), ")"),
    ),
    10_000,
  );
  expect(cases.filter((one) => !isClose(one))).toEqual([]);
});
