import fc from "fast-check";
import { expect, test } from "vitest";
import { calculated } from "./support/benchmarks.ts";

test("the calculator keeps Python's arithmetic, and reads ^ as a power", async () => {
  const cases = [
    ["2**100 + 1", "1267650600228229401496703205377"],
    ["4/2", "2.0"],
    ["-7 // 2", "-4"],
    ["-7 % 3", "2"],
    ["7.5 % -2", "-0.5"],
    ["1 // 0.1", "9.0"],
    ["-2**2", "-4"],
    ["2^3^2", "512"],
    ["2 * 3^2 + 1", "19"],
    ["10**-5", "1e-05"],
    ["1e16 + 1_000", "1.0000000000001e+16"],
    ["10**400 / 10**399", "10.0"],
    ["(-1)**(10**100 + 1)", "-1"],
    ["log(8, 2)", "3.0"],
    ["log10(10**400)", "400.0"],
    ["floor(-2.5) + ceil(pi)", "1"],
    ["pow(2, 3)", "8.0"],
    ["sqrt(.25) * cos(0)", "0.5"],
  ];
  const results = await calculated(cases.map(([expression]) => expression));
  expect(results.map((result, n) => [cases[n][0], result])).toEqual(cases);
});

test("what it cannot work out gets a reason", async () => {
  const cases = [
    ["9**9**9", /too large/],
    ["10**4000 * 10**4000", /too large/],
    ["exp(1000)", /too large/],
    ["1/0", /division by zero/],
    ["log(5, 1)", /division by zero/],
    ["sqrt(-1)", /not a real number/],
    ["(-8)**(1/3)", /not a real number/],
    ["log(0)", /above zero/],
    ["constructor(1)", /"constructor" is not known; the names are sqrt/],
    ["pi.real", /"\." is out of place/],
    ["2 pi", /"pi" is out of place/],
    ["1,000", /"," is out of place/],
    ["pow(2)", /arguments to pow must be 2/],
    ["", /ends too early/],
    ["(".repeat(1000), /ends too early/],
    ["1".repeat(1001), /longer than 1000/],
  ];
  const results = await calculated(cases.map(([expression]) => expression));
  for (const [n, [, reason]] of cases.entries())
    expect(results[n]).toMatch(new RegExp(`^ERROR: .*${reason.source}`));
});

test("any text gives a number or a reason", async () => {
  const piece = fc.constantFrom(
    ..."0 9 99 . e 1e308 5e-324 _ + - * ** // % / ( ) , log( floor( pi é".split(" "),
  );
  const expressions = fc.sample(fc.array(piece, { maxLength: 7 }), 2000).map((pieces) => pieces.join(""));
  const results = await calculated(expressions);
  expect(results.filter((result) => !/^(?:ERROR: |-?\d+(?:\.\d+)?(?:e[+-]\d+)?$)/.test(result))).toEqual([]);
  expect(results.filter((result) => !result.startsWith("ERROR")).length).toBeGreaterThan(50);
});
