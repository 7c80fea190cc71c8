import { asText, fold } from "../../base/text.ts";
import type { Row } from "../../data/row.ts";
import { undecorated } from "../answer-line.ts";
import type { Score, ScoreContext } from "../task.ts";
import { RIGHT, wrong } from "./scoring.ts";

/** Right when the answer is the gold text, letter case and outer white space aside. */
export function scoreExact(answer: unknown, row: Row, { reply }: ScoreContext): Score {
  const [given, gold] = [asText(answer), asText(row.gold)];
  // Extraction takes the brackets off "(a)" even where they are part of the gold answer.
  const onlyLostDecoration = fold(given) === fold(undecorated(gold)) && fold(reply.text).includes(fold(gold));
  return fold(given) === fold(gold) || onlyLostDecoration ? RIGHT : wrong(given, gold);
}

export function oneLineFault(gold: unknown): string | undefined {
  return /^.+$/.test(asText(gold ?? "").trim()) ? undefined : "it is missing, or does not fit on one line";
}
