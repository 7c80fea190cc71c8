import { z } from "zod";
import { fold } from "../../base/text.ts";
import { extractAnswer } from "../answer-line.ts";

// What the scorers of prose share.

/** For a character class: scripts that put no space between words, or between a word and its particle. */
export const UNSPACED = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"]
  .map((script) => `\\p{scx=${script}}`)
  .join("");

const Texts = z.array(z.union([z.string(), z.number().transform(String)]));
const Alternatives = z.union([Texts, z.object({ text: Texts }).transform(({ text }) => text)]);

/** A gold cell holds one answer, or several of which any is right: a JSON list, or SQuAD's `{"text": [...]}`. */
export function acceptedAnswers(gold: string): string[] {
  if (!/^(?:\[\s*["\d\]-]|\{\s*")/.test(gold)) return [gold];
  try {
    return Alternatives.parse(JSON.parse(gold));
  } catch {
    return [gold];
  }
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** Whole replies seldom agree, so they vote by their answer lines where they have them. */
export function sameConclusion(a: string, b: string): boolean {
  const conclusion = (text: string) => fold(oneLine(extractAnswer(text) ?? text));
  return conclusion(a) === conclusion(b);
}
