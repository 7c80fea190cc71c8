import { fold } from "../../base/text.ts";
import { acceptedAnswers, oneLine, sameConclusion, UNSPACED } from "./free-text.ts";
import { RIGHT, type Scoring, shown, wholeReply } from "./scoring.ts";

const WORD_PART = `(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]`;
/** Matches at a place inside a word or a number: "c|at", "1|4", "4|.5", "4.|5", "-|4". */
const INSIDE = new RegExp(
  [
    `(?<=${WORD_PART})(?=${WORD_PART})`,
    "(?<=\\d)(?=[.,]\\d)",
    "(?<=\\d[.,]|(?<![\\p{L}\\p{N}.-])[.-])(?=\\d)",
  ].join("|"),
  "uy",
);

export const contains: Scoring<string> = {
  contract: "State your answer plainly in your reply.",
  extract: wholeReply,
  sameAnswer: sameConclusion,
  score(reply, { gold }) {
    const [text, accepted] = [plain(reply), acceptedAnswers(gold)];
    if (accepted.some((phrase) => holdsWhole(text, plain(phrase)))) return RIGHT;
    const onlyInside = accepted.some((phrase) => text.includes(plain(phrase)));
    const where = onlyInside ? ", other than inside a longer word or number" : "";
    return { score: 0, feedback: `The reply does not contain ${accepted.map(shown).join(" or ")}${where}.` };
  },
  goldFault(gold) {
    const accepted = acceptedAnswers(gold);
    return accepted.length > 0 && accepted.every((phrase) => /\S/.test(phrase)) ? undefined : "it is empty";
  },
  idealReply: ({ gold }) => acceptedAnswers(gold)[0] ?? gold,
};

function plain(text: string): string {
  return fold(oneLine(text)).replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replaceAll("−", "-");
}

function holdsWhole(text: string, phrase: string): boolean {
  const splitsWord = (index: number) => {
    INSIDE.lastIndex = index;
    return INSIDE.test(text);
  };
  for (let start = text.indexOf(phrase); start >= 0; start = text.indexOf(phrase, start + 1)) {
    if (!splitsWord(start) && !splitsWord(start + phrase.length)) return true;
  }
  return false;
}
