import { rstrip, strip, words } from "../../../data/python-text.ts";
import type { Verdict } from "../../code/problem.ts";
import { hashKey, isEqual, readJsonValue, readLiteral, type Value } from "../../code/python-values.ts";

const FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

export function compareOutput(actual: string, expected: string): Verdict {
  const tidy = (text: string) => strip(text).split("\n").map(rstrip).join("\n");
  if (tidy(actual) === tidy(expected)) return "pass";
  const numbers = (text: string) => words(text).map((word) => (FLOAT.test(word) ? Number(word) : Number.NaN));
  return areClose(numbers(actual), numbers(expected)) ? "lenient" : "fail";
}

export function compareResult(actualJson: string, expectedJson: string): Verdict {
  const actual = readJsonValue(actualJson);
  if (actual === undefined) return "fail";
  const accepted = readingsOf(readJsonValue(expectedJson) ?? null);
  if (accepted.some((expected) => isEqual(actual, expected))) return "pass";
  const isNear = (expected: Value) =>
    areClose(flatNumbers(actual), flatNumbers(expected)) ||
    sameSet(actual, expected, hashKey) ||
    sameSet(actual, expected, roundedKey);
  return accepted.some(isNear) ? "lenient" : "fail";
}

/** The data set often spells a result inside a string, or wraps it in a list of one. */
function readingsOf(stored: Value): Value[] {
  const spelled = typeof stored === "string" ? [readJsonValue(stored), readLiteral(stored)] : [];
  return [stored, ...spelled.filter((value) => value !== undefined).slice(0, 1)].flatMap((value) =>
    Array.isArray(value) && value.length === 1 ? [value, ...value] : [value],
  );
}

/** What is no number is NaN here, and so close to nothing. */
function areClose(actual: number[], expected: number[]): boolean {
  const isClose = (target: number, index: number) =>
    Number.isFinite(target) &&
    Math.abs((actual[index] ?? Number.NaN) - target) <= 1e-6 + 1e-5 * Math.abs(target);
  return expected.length > 0 && actual.length === expected.length && expected.every(isClose);
}

function numberOf(value: Value): number {
  return ["number", "bigint", "boolean"].includes(typeof value) ? Number(value) : Number.NaN;
}

function flatNumbers(value: Value): number[] {
  return Array.isArray(value) ? value.flatMap(flatNumbers) : [numberOf(value)];
}

function roundedKey(value: Value): string | undefined {
  const number = numberOf(value);
  return Number.isFinite(number) ? `${Number(number.toFixed(3))}` : undefined;
}

/** As Python's `set(a) == set(b)`, which takes a string's characters and a dict's keys. */
function sameSet(a: Value, b: Value, keyOf: (member: Value) => string | undefined): boolean {
  const [first, second] = [a, b].map((value) => {
    const members =
      value instanceof Map
        ? value.keys()
        : typeof value === "string" || Array.isArray(value)
          ? value
          : undefined;
    return members === undefined ? undefined : new Set([...members].map(keyOf));
  });
  if (!first || !second || first.has(undefined)) return false;
  return first.size === second.size && [...first].every((key) => second.has(key));
}
