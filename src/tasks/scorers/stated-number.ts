import { labelledAnswer, linesOf } from "../answer-line.ts";
import type { Reply } from "../transcript.ts";
import { type Numeral, numeralsIn, plainFigures, quantityOf, sameQuantity } from "./quantity.ts";

/** What stands between two numbers of a sum, a range, a list or a hedge, once markup is gone. */
const LINK =
  /^ ?(?:[,;]|:$|and|to|(?:\p{L}+ )?(?:[-+*×x·÷/±]|\\div|\\pm)[ (]*|[\p{L} ,(]*\bor\b[\p{L} ]*)? ?$/iu;
const LONGEST_LINK = 30;
const MARKUP = /\*\*|[\p{Sc}_`{}]|\\boxed|\\[()[\]]/gu;
/** A number that is only part of the value, as in `√2`, `2π`, `2^10` and `< 2`. */
const BEFORE_PART = /(?:√|sqrt|frac|\blog|\bln|\bsin|\bcos|\btan|[<≤≥/]|\b(?:less|more|greater) than)[ ({]*$/;
const AFTER_PART = /^ ?(?:π|√|\\pi|pi\b|\\?sqrt|\^(?!\{?\\circ))/;
const LOOK_CHARS = 40;
/** The number before it only starts a sum in words: "20% of 50 = 10", "3 hours = 180 minutes". */
const WORKING = /^ ?(?!because\b|since\b|as\b|when\b)\p{L}+ [^=,;\p{L}]*=/u;

/** The number that a reply gives as its answer, as it was written. */
export function statedNumber({ text, ending }: Reply): string | undefined {
  const lines = linesOf(text);
  const labelled = labelledAnswer(lines) ?? lines.findLast((line) => /^#### ?[-$]?\d[\d,.]*$/.test(line));
  if (labelled !== undefined) return numberIn(labelled, "opening");
  // The last number of unfinished work is not its result.
  if (ending === "cut_off") return undefined;
  return numberIn(lines.findLast((line) => /\p{N}/u.test(line)) ?? "", "last");
}

/** After a label, a number that opens the text is the answer and the rest explains it. Prose ends on its result. */
function numberIn(line: string, prefer: "opening" | "last"): string | undefined {
  const text = withoutAsides(plainFigures(line));
  const before = ({ start }: Numeral) => text.slice(Math.max(0, start - LOOK_CHARS), start);
  const after = ({ end }: Numeral) => text.slice(end, end + LOOK_CHARS);
  const numerals = numeralsIn(text).filter((numeral) => !/\bnot \p{Sc}?$/iu.test(before(numeral)));

  function areLinked(left: Numeral | undefined, right: Numeral | undefined): boolean {
    if (!left || !right || right.start - left.end > LONGEST_LINK) return false;
    const between = text.slice(left.end, right.start).replace(MARKUP, "");
    // "In 2020, 72 people" is no list.
    if (between === ", " && /^ (?!and\b|or\b)\p{L}/u.test(after(right))) return false;
    const [a, b] = [quantityOf(left), quantityOf(right)];
    const isRestated = /\bor\b/.test(between) && a && b && sameQuantity(a, b);
    return LINK.test(between) && !isRestated;
  }

  function standingAlone(index: number): string | undefined {
    const numeral = numerals[index];
    if (!numeral || !quantityOf(numeral)) return undefined;
    const isPart = BEFORE_PART.test(before(numeral)) || AFTER_PART.test(after(numeral));
    const isLinked = areLinked(numerals[index - 1], numeral) || areLinked(numeral, numerals[index + 1]);
    return isPart || isLinked ? undefined : numeral.text;
  }

  const lead = text.slice(0, numerals[0]?.start).replace(MARKUP, "");
  const opens = prefer === "opening" && /^\W*(?:(?:about|approximately|exactly|[a-z] ?=)\W*)?$/i.test(lead);
  const isWorking = numerals[0] !== undefined && WORKING.test(after(numerals[0]));
  const opening = opens && !isWorking ? standingAlone(0) : undefined;
  // Only an equation makes good on a sum or a hedge that opens the answer.
  const mayEndOnIt = !opens || /[=≈]/.test(text.slice(numerals[0]?.end));
  return opening ?? (mayEndOnIt ? standingAlone(numerals.length - 1) : undefined);
}

/** Drops the working in "72 clips (48 + 24)", and keeps a bracket that is part of a sum or offers another number. */
function withoutAsides(text: string): string {
  const bare = text.replace(/(?<=[\p{L}\d%*]) \((?!or\b)[^()]*\)/gu, "");
  return /\d/.test(bare) ? bare : text;
}
