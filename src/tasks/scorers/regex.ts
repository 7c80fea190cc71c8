import { messageOf, SetupError } from "../../base/errors.ts";
import { fold } from "../../base/text.ts";
import { ANSWER_CONTRACT, answerAsWritten, extractAnswer } from "../answer-line.ts";
import type { ScorerChoice } from "./options.ts";
import { compilePattern, inTime, patternFault } from "./pattern.ts";
import { RIGHT, type Scoring, shown, wrong } from "./scoring.ts";

export function regex({ pattern }: ScorerChoice): Scoring {
  return pattern === undefined ? goldIsPattern : foundBy(pattern);
}

const goldIsPattern: Scoring<string> = {
  contract: ANSWER_CONTRACT,
  extract: (reply) => extractAnswer(reply.text),
  score(answer, { gold }, { reply }) {
    const pattern = compilePattern(gold);
    // The pattern may ask for the brackets or the full stop that extraction takes off.
    const forms = [answer, answerAsWritten(reply.text) ?? answer];
    if (inTime(pattern, () => forms.some((form) => pattern.test(form)))) return RIGHT;
    return {
      score: 0,
      feedback: `The answer ${shown(answer)} does not match the regular expression ${gold}`,
    };
  },
  goldFault: patternFault,
};

/** A pattern that ran away is not the reply's fault, so it is carried to `score`, which leaves the row unscored. */
type Found = string | { fault: string };

function foundBy(text: string): Scoring<Found> {
  const fault = patternFault(text);
  if (fault) throw new SetupError({ problem: `--pattern ${fault}.`, mend: "Mend it." });
  const pattern = compilePattern(text, "gm");
  return {
    contract: `Write your answer so that this regular expression finds it: ${text}`,
    extract(reply) {
      try {
        return inTime(pattern, () => lastCapture(pattern, reply.text));
      } catch (error) {
        return { fault: messageOf(error) };
      }
    },
    sameAnswer: (a, b) => typeof a === "string" && typeof b === "string" && fold(a) === fold(b),
    score(answer, { gold }) {
      if (typeof answer !== "string") throw new Error(answer.fault);
      return fold(answer) === fold(gold) ? RIGHT : wrong(answer, gold);
    },
  };
}

/** Of the last match that holds any text: its first group that took part, or all of it if it has no groups. */
function lastCapture(pattern: RegExp, text: string): string | undefined {
  let last: string | undefined;
  for (const [whole, ...groups] of text.matchAll(pattern)) {
    last = (groups.length > 0 ? groups.find(Boolean) : whole)?.trim() || last;
  }
  return last;
}
