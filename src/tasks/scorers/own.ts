import { inspect } from "node:util";
import { z } from "zod";
import { SetupError } from "../../base/errors.ts";
import type { Awaitable } from "../../base/lists.ts";
import { loadModule } from "../../base/modules.ts";
import { quote } from "../../base/text.ts";
import { ANSWER_CONTRACT, answerLine, extractAnswer } from "../answer-line.ts";
import type { Score } from "../task.ts";
import { sameConclusion } from "./free-text.ts";
import { grade } from "./judge.ts";
import { RIGHT, type Scoring, shown, wholeReply } from "./scoring.ts";

/** A user's own way to score a row of a data file. Scores run from 0 to 1. */
export type Scorer = (attempt: {
  /** From the reply's answer line. With a `contract` of your own, the whole reply. */
  answer: string;
  gold: string;
  input: string;
  reply: string;
  /** Has the judge model grade the reply by a rubric, as the scorer `judge` does. */
  judge(rubric: string): Promise<Score>;
}) => Awaitable<boolean | number | { score: boolean | number; feedback?: string }>;

const Worth = z.union([z.boolean().transform(Number), z.number().min(0).max(1)]);
const Verdict = z.union([
  Worth.transform((score) => ({ score, feedback: undefined })),
  z.object({ score: Worth, feedback: z.string().optional() }),
]);

/** `source` changes when the code does. */
export async function loadScorer(scorer: string | Scorer): Promise<{ scorer: Scorer; source: string }> {
  if (typeof scorer === "function") return { scorer, source: String(scorer) };
  const { value, sourceSha256 } = await loadModule(scorer);
  if (typeof value === "function") return { scorer: value as Scorer, source: sourceSha256 };
  throw new SetupError({
    problem: `The default export of ${scorer} is not a function.`,
    mend: "Export one such as ({ answer, gold }) => answer === gold.",
  });
}

export function ownScoring(scorer: Scorer, contract: string | undefined): Scoring<string> {
  const form: Scoring<string> =
    contract === undefined
      ? {
          contract: ANSWER_CONTRACT,
          extract: (reply) => extractAnswer(reply.text),
          idealReply: ({ gold }) => answerLine(gold),
        }
      : { contract, extract: wholeReply, sameAnswer: sameConclusion, idealReply: ({ gold }) => gold };
  return {
    ...form,
    // Only estimates and the early try of the judge rest on this guess. Any function may ask the judge.
    usesJudge: /\bjudge\b/.test(String(scorer)),
    async score(answer, row, context) {
      const { id, input, gold } = row;
      const judge = (rubric: string) => grade(rubric, row, context);
      const returned = await scorer({ answer, gold, input, reply: context.reply.text, judge });
      const verdict = Verdict.safeParse(returned).data;
      if (!verdict) {
        throw new SetupError({
          problem: `The scorer gave ${inspect(returned, { breakLength: Infinity, maxStringLength: 80 })} for row ${quote(id)}.`,
          mend: "Have it return true or false, a number from 0 to 1, or { score, feedback }.",
        });
      }
      const { score, feedback } = verdict;
      if (feedback !== undefined) return { score, feedback };
      if (score === 1) return RIGHT;
      return {
        score,
        feedback: `The answer ${shown(answer)} scored ${score}. The gold answer is ${shown(gold)}.`,
      };
    },
  };
}
