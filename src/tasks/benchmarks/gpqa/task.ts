import { z } from "zod";
import { about } from "../../../base/fields.ts";
import { at } from "../../../base/lists.ts";
import { dataOption } from "../../../data/benchmark-files.ts";
import { hashedId, readBenchmark } from "../../../data/benchmark-rows.ts";
import { paperSplits } from "../../../data/split-files.ts";
import { answerLine } from "../../answer-line.ts";
import { verdict, withoutStopWord } from "../../scorers/short-answer.ts";
import { defineTask } from "../../task.ts";
import { calculator } from "../../tools/calculator/tool.ts";
import { chosenLetter } from "./letter.ts";
import { pythonShuffle } from "./shuffle.ts";

const HUB = {
  repo: "Idavidrein/gpqa",
  revision: "633f5ee89ab8ad4522a9f850766b73f62147ffdd",
  files: ["gpqa_diamond.csv"],
};
const ANSWERS = ["Correct Answer", "Incorrect Answer 1", "Incorrect Answer 2", "Incorrect Answer 3"] as const;
const DOMAIN = "High-level domain";
const LETTERS = ["A", "B", "C", "D"];

export default defineTask({
  summary: "GPQA Diamond: graduate science questions with four options, and a calculator. Gated on the Hub.",
  options: z.object({
    data: dataOption(),
    shuffleSeed: z.int().default(0).meta(about("n", "seeds the order of each question's options")),
  }),
  load: ({ data, shuffleSeed }, context) =>
    readBenchmark(
      {
        hub: HUB,
        data,
        columns: ["Question", ...ANSWERS],
        optionalColumns: [DOMAIN],
        row(cells) {
          const id = hashedId("gpqa", cells.Question);
          const order = pythonShuffle(ANSWERS, `${shuffleSeed}|${id}`);
          const options = order.map((column, index) => `${LETTERS[index]}) ${cells[column]}`);
          return {
            id,
            input: `${cells.Question}\n\n${options.join("\n")}`,
            gold: at(LETTERS, order.indexOf("Correct Answer")),
            tags: cells[DOMAIN] ? { domain: cells[DOMAIN] } : undefined,
          };
        },
      },
      context,
    ),
  paperSplits: (context) => paperSplits("gpqa", context),
  team: "team.yaml",
  prompt:
    "Answer a graduate-level question in biology, chemistry or physics. Exactly one of its four options is right.",
  tools: [calculator],
  contract: `End your reply with one line that gives the letter of your option, A, B, C or D: ${answerLine("<letter>")}`,
  extract: (reply) => chosenLetter(withoutStopWord(reply)),
  score: (letter, { input, gold }, { reply }) =>
    verdict(letter === gold, {
      question: input,
      reply,
      answer: letter,
      gold,
      hint: "The wrong options are written to be plausible, so each needs testing against the science and the figures.",
    }),
  idealReply: ({ gold }) => answerLine(gold),
});
