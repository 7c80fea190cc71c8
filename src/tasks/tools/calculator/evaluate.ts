import { at } from "../../../base/lists.ts";
import { quote } from "../../../base/text.ts";
import { CONSTANTS, FUNCTIONS, NAMES } from "./names.ts";
import { checked, Miscalculation, OPERATORS, type Value } from "./numbers.ts";

/** This also bounds the nesting. */
const MOST_CHARS = 1000;

const DIGITS = String.raw`\d+(?:_\d+)*`;
const NUMBER = String.raw`(?:${DIGITS}(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[+-]?${DIGITS})?`;
const TOKEN = new RegExp(String.raw`${NUMBER}|[a-z_]\w*|\*\*|//|\S`, "giu");

/** Works out an expression by Python's grammar, in which a power binds tighter than a sign on its left. */
export function evaluate(expression: string): Value {
  if (expression.length > MOST_CHARS)
    throw new Miscalculation(`the expression is longer than ${MOST_CHARS} characters`);
  const tokens = (expression.match(TOKEN) ?? []).map((token) => (token === "^" ? "**" : token)).reverse();

  function take<Token extends string>(...wanted: Token[]): Token | undefined {
    const found = wanted.find((token) => token === tokens.at(-1));
    if (found) tokens.pop();
    return found;
  }

  function unexpected(token: string | undefined): Miscalculation {
    return new Miscalculation(
      token === undefined ? "the expression ends too early" : `${quote(token)} is out of place`,
    );
  }

  function closing<Inside>(inside: Inside): Inside {
    if (!take(")")) throw unexpected(tokens.at(-1));
    return inside;
  }

  function chain(operand: () => Value, ...signs: (keyof typeof OPERATORS)[]): Value {
    let value = operand();
    for (let sign = take(...signs); sign; sign = take(...signs)) value = OPERATORS[sign](value, operand());
    return value;
  }

  const sum = () => chain(() => chain(factor, "*", "/", "//", "%"), "+", "-");

  function factor(): Value {
    if (take("+")) return factor();
    if (take("-")) return -factor();
    const base = atom();
    return take("**") ? OPERATORS["**"](base, factor()) : base;
  }

  function atom(): Value {
    if (take("(")) return closing(sum());
    const token = tokens.pop();
    if (token === undefined || !/^(?:\w|\.\d)/.test(token)) throw unexpected(token);
    if (!/^[\d.]/.test(token)) return CONSTANTS.get(token) ?? call(token);
    const digits = token.replaceAll("_", "");
    return checked(/^\d+$/.test(digits) ? BigInt(digits) : Number(digits));
  }

  function call(name: string): Value {
    const known = FUNCTIONS.get(name);
    if (!known) throw new Miscalculation(`${quote(name)} is not known; the names are ${NAMES}`);
    if (!take("(")) throw new Miscalculation(`${name} needs brackets, as in ${name}(2)`);
    const values = [sum()];
    while (take(",")) values.push(sum());
    if (known.counts.includes(closing(values).length)) return checked(known.call(at(values, 0), values[1]));
    throw new Miscalculation(`the number of arguments to ${name} must be ${known.counts.join(" or ")}`);
  }

  const value = sum();
  if (tokens.length > 0) throw unexpected(tokens.at(-1));
  return value;
}
