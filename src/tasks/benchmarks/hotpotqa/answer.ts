import { words } from "../../../data/python-text.ts";
import { labelledAnswer, linesOf } from "../../answer-line.ts";
import { overlap } from "../../scorers/f1.ts";
import { withoutStopWord } from "../../scorers/short-answer.ts";
import type { Reply } from "../../transcript.ts";

const ASCII_PUNCTUATION = /[!-/:-@[-`{-~]/g;
/** Python's `\b` knows every script, so the "a" of "aïda" is no article. */
const ARTICLE = /(?<![\p{L}\p{N}])(?:an?|the)(?![\p{L}\p{N}])/gu;
const RESTATED_LABEL = /^the (?:final )?answer is:? /i;
/** Its braces are punctuation, and go with the rest of that. */
const LATEX_WRAPPER = /\\(?:boxed|text(?:bf)?|math(?:bf|rm))(?=\{)/g;
/** These get no partial credit. */
const CLOSED_ANSWERS = ["yes", "no", "noanswer"];

export function shortAnswer(reply: Reply): string | undefined {
  const lines = linesOf(withoutStopWord(reply));
  // The last line of unfinished work is not its result.
  const found = labelledAnswer(lines) ?? (reply.ending === "cut_off" ? undefined : lines.at(-1));
  const stated = found?.replace(RESTATED_LABEL, "").replace(LATEX_WRAPPER, "");
  const from = stated?.search(/[^\s*]/) ?? -1;
  return from < 0 ? undefined : /^.*[^\s*.,]/s.exec(stated?.slice(from) ?? "")?.[0];
}

/** The published normal form. Unlike `--scorer f1`, it keeps curly quotes and dashes. */
export function normalized(text: string): string {
  return words(text.toLowerCase().replace(ASCII_PUNCTUATION, "").replace(ARTICLE, " ")).join(" ");
}

/** The published measures of two normal forms, to four decimals. */
export function measures(given: string, wanted: string) {
  const em = Number(given === wanted);
  const [givenWords, wantedWords] = [words(given), words(wanted)];
  const isClosed = CLOSED_ANSWERS.includes(given) || CLOSED_ANSWERS.includes(wanted);
  const shared = isClosed && !em ? 0 : givenWords.length - overlap(givenWords, wantedWords).extra.length;
  const shareOf = (words: number) => (shared === 0 ? 0 : Number((shared / words).toFixed(4)));
  return {
    em,
    f1: shareOf((givenWords.length + wantedWords.length) / 2),
    precision: shareOf(givenWords.length),
    recall: shareOf(wantedWords.length),
  };
}
