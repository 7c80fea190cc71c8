import { quote } from "../../base/text.ts";
import { answerLine } from "../answer-line.ts";
import type { ScorerChoice } from "./options.ts";
import {
  hasDecimalComma,
  type Numeral,
  numeralsIn,
  plainFigures,
  type Quantity,
  quantityOf,
  readQuantity,
  sameQuantity,
} from "./quantity.ts";
import { RIGHT, type Scoring, shown } from "./scoring.ts";
import { statedNumber } from "./stated-number.ts";

/** A gold answer may have a currency before it and a unit after it. Accountants write -5 as (5), so no bracket. */
const BEFORE_GOLD = /^(?:[A-Z]{0,3} ?\p{Sc}? ?|\+)$/u;
const AFTER_GOLD = /^(?! ?(?:π|pi\b))[\p{L}\p{Sc} ./°]*(?:(?<=\p{L})\^\d)?$/u;
/** Most rows, which need no parsing. */
const PLAIN_NUMBER = /^-?\$?(?![1-9]\d{0,2}\.\d{3}%?$)\d{1,100}(?:\.\d{1,100})?%?$/;
const THOUSANDS_OR_DECIMALS = /^[1-9]\d{0,2}[.,]\d{3}$/;

/** The contract, extraction, vote and score of `--scorer number`, to spread into a task. */
export function numberScoring({ tolerance }: Pick<ScorerChoice, "tolerance"> = {}): Scoring<string> {
  const margin = tolerance === undefined ? undefined : readQuantity(String(tolerance));
  return {
    contract: `End your reply with one line that gives a single number, in digits: ${answerLine("<number>")}`,
    extract: statedNumber,
    sameAnswer: (a, b) => areEqual(a, b),
    score(answer, { gold }) {
      const wanted = goldNumeral(gold)?.text ?? gold;
      if (areEqual(answer, wanted, margin)) return RIGHT;
      const within = tolerance === undefined ? "" : `, give or take ${tolerance}`;
      const working = gold.includes("####") ? ` It is worked out so: ${shown(gold)}` : "";
      return {
        score: 0,
        feedback: `The answer ${answer} is wrong. The right answer is ${wanted}${within}.${working}`,
      };
    },
    goldFault: goldChecker(),
    idealReply: ({ gold }) => answerLine(goldNumeral(gold)?.text ?? gold),
  };
}

function areEqual(answer: string, wanted: string, margin?: Quantity): boolean {
  const [given, gold] = [readQuantity(answer), readQuantity(wanted)];
  return given !== undefined && gold !== undefined && sameQuantity(given, gold, margin);
}

/** GSM8K's gold answers are worked solutions that end in `#### 72`. */
function goldResult(gold: string): string {
  return (gold.split("####").at(-1) ?? "").trim();
}

function goldNumeral(gold: string): Numeral | undefined {
  const text = plainFigures(goldResult(gold));
  const [numeral] = numeralsIn(text);
  if (!numeral || !quantityOf(numeral)) return undefined;
  return BEFORE_GOLD.test(text.slice(0, numeral.start)) && AFTER_GOLD.test(text.slice(numeral.end))
    ? numeral
    : undefined;
}

/** It remembers earlier rows, since only the whole column shows whether 1,234 may mean 1.234. */
function goldChecker(): (gold: string) => string | undefined {
  let decimalComma: string | undefined;
  let ambiguous: string | undefined;
  return (gold) => {
    if (PLAIN_NUMBER.test(goldResult(gold))) return undefined;
    const digits = goldNumeral(gold)?.parts.digits;
    if (digits === undefined) return `${quote(goldResult(gold))} is not one number`;
    if (hasDecimalComma(digits)) decimalComma ??= digits;
    if (THOUSANDS_OR_DECIMALS.test(digits)) ambiguous ??= digits;
    if (decimalComma === undefined || ambiguous === undefined) return undefined;
    return `${decimalComma} has a decimal comma, so ${ambiguous} can be read in two ways; write decimals with a point`;
  };
}
