import { quote } from "../../base/text.ts";
import { answerLine, labelledAnswer, linesOf } from "../answer-line.ts";
import type { Reply } from "../transcript.ts";
import { RIGHT, type Scoring, wrong } from "./scoring.ts";

/** What may stand before a letter: emphasis, brackets, LaTeX and the word "option". */
const OPENING = /^(?:[\s*_`$"“'‘([{<#>:]|\\[([]|\\[a-z]+\{|(?:option|choice|letter)\b)*/i;
const CLOSING = /^(?:[*_`$"”)\]}>]|\\[)\]]|['’](?![a-z]))*/i;
const REASON = /^ (?:because|since|as|is|seems|which|or|and)\b/;
const CONNECTORS = /^(?:[\s,;/&|+(]|\b(?:or|and|maybe|perhaps|possibly|probably)\b)+/i;
/** A second option further on, as in `B) Paris or C) Rome` and `B) Paris C) Rome`. */
const LATER_OPTION =
  /\b(?:or|Or) (?:(?:maybe|perhaps|possibly) \W{0,3}[A-Z]\b|[*(]{0,3}[A-Za-z](?:\)(?!-)|\. ))|^[^(]*[\s*][A-Z]\) /;
const EXPLANATION = /\b(?:because|since|not|neither|unlike|while|whereas)\b/i;
/** Ways to choose without the word "answer". */
const CHOOSING =
  /\b(?:(?:option|choice|letter|it) is|it['’]s|I(?:['’]d| would)? (?:choose|pick|select|go with))\b/gi;
/** A choice is made at the start of a text, so no more is read. */
const MOST_CHARS = 500;

export const choice: Scoring<string> = {
  contract: `End your reply with one line that gives the letter of exactly one option: ${answerLine("<letter>")}`,
  extract: chosenLetter,
  sameAnswer: (a, b) => a === b,
  score: (letter, { gold }) => (letter === goldLetter(gold) ? RIGHT : wrong(letter, gold)),
  goldFault: (gold) => (goldLetter(gold) ? undefined : `${quote(gold)} is not the letter of one option`),
  idealReply: ({ gold }) => answerLine(goldLetter(gold) ?? gold),
};

function goldLetter(gold: string): string | undefined {
  return /^[A-Z]$/.test(gold) ? gold : soleLetter(gold, "marked");
}

function chosenLetter({ text, ending }: Reply): string | undefined {
  const lines = linesOf(text);
  const labelled = labelledAnswer(lines);
  if (labelled !== undefined) return soleLetter(labelled.replace(/^<letter>|<\/letter>/g, ""), "any");
  if (ending === "cut_off") return undefined;

  const last = lines.at(-1) ?? "";
  const phrase = [...last.matchAll(CHOOSING)].at(-1);
  const stated = phrase && soleLetter(last.slice(phrase.index + phrase[0].length), "marked");
  if (stated) return stated;
  // A reply that goes through the options opens several lines with a letter, and has chosen none.
  const letters = lines.map((line) => soleLetter(line, "marked"));
  return new Set(letters.filter(Boolean)).size === 1 ? (letters[0] ?? letters.at(-1)) : undefined;
}

/** The letter that a text opens with, unless it goes on to offer another. */
function soleLetter(text: string, accept: "any" | "marked"): string | undefined {
  const first = openingLetter(text.slice(0, MOST_CHARS), accept);
  if (!first) return undefined;
  const connectors = CONNECTORS.exec(first.rest)?.[0] ?? "";
  const second = openingLetter(first.rest.slice(connectors.length), "marked");
  // In "B) C" and "B (C)" the second letter is the option's text.
  const isListed = /[^\s(]/.test(connectors) || !(first.isClosed || connectors.includes("("));
  if (second && isListed && second.letter !== first.letter && !second.rest.startsWith(" is "))
    return undefined;
  return LATER_OPTION.test(first.rest.split(EXPLANATION)[0] ?? "") ? undefined : first.letter;
}

/** With `any`, a capital that is no English word needs no mark after it, as in "B Paris". */
function openingLetter(text: string, accept: "any" | "marked") {
  const opened = text.replace(OPENING, "");
  const letter = /^[a-z]/i.exec(opened)?.[0];
  if (!letter) return undefined;
  const rest = opened.slice(1).replace(CLOSING, "");
  const isClosed = rest.length < opened.length - 1;
  const isMarked = isClosed
    ? !/^-\w/.test(rest)
    : /^(?:$|[,;/&]|[.:!](?![\p{L}\p{N}])| [-–—(/&+|\p{So}]| [A-Z]\b|[。）、])/u.test(rest) ||
      REASON.test(rest);
  const isCapital = accept === "any" && /^[B-HJ-Z] [^=]/.test(opened);
  return isMarked || isCapital ? { letter: letter.toUpperCase(), rest, isClosed } : undefined;
}
