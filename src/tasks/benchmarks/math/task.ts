import { z } from "zod";
import { about, text } from "../../../base/fields.ts";
import { dataOption } from "../../../data/benchmark-files.ts";
import { hashedId, readBenchmark } from "../../../data/benchmark-rows.ts";
import { paperSplits } from "../../../data/split-files.ts";
import { shown } from "../../scorers/scoring.ts";
import { verdict, withoutStopWord } from "../../scorers/short-answer.ts";
import { defineTask } from "../../task.ts";
import { calculator } from "../../tools/calculator/tool.ts";
import { lastBoxed } from "./boxed.ts";
import { areEquivalent, comparedForms } from "./equivalence.ts";
import { subset } from "./subset.ts";

const HUB = {
  repo: "qwedsacf/competition_math",
  revision: "e839825f9ec5c6cfa585c654a59610969ec13993",
  files: ["data/train-00000-of-00001-7320a6f3aba8ebd2.parquet"],
};

export default defineTask({
  summary: "MATH: competition problems, by default Precalculus at Level 5, with a calculator.",
  options: z.object({
    data: dataOption(),
    subject: text().default("Precalculus").meta(about("names", "a comma list of subjects, or all")),
    level: z
      .union([text(), z.int().transform(String)])
      .default("5")
      .meta(about("levels", "a comma list of levels from 1 to 5, or all")),
  }),
  load: ({ data, subject, level }, context) =>
    readBenchmark(
      {
        hub: HUB,
        data,
        columns: ["problem", "solution"],
        optionalColumns: ["type", "level"],
        choose: (problems) => subset(problems, { subject, level }, context),
        row({ problem, solution, type, level }) {
          const gold = lastBoxed(solution);
          if (gold === undefined) return undefined;
          const tags = { ...(type && { subject: type }), ...(level && { level }) };
          return { id: hashedId("math", problem), input: problem, gold, tags };
        },
      },
      context,
    ),
  paperSplits: (context) => paperSplits("math", context),
  team: "team.yaml",
  prompt:
    "Solve a problem from a mathematics competition. Give its answer exactly, in simplest form, in LaTeX.",
  tools: [calculator],
  contract:
    "Open your reply with a line that holds only \\boxed{<answer>}, reason in at most 12 lines, and end with such a line again. The last box is scored. Box the one final answer and nothing else.",
  extract: (reply) => lastBoxed(withoutStopWord(reply)),
  sameAnswer: areEquivalent,
  score(answer, { input, gold }, { reply }) {
    const [given, wanted] = comparedForms(answer, gold);
    return verdict(given === wanted, {
      question: input,
      reply,
      answer,
      gold,
      comparison: `They are compared as the texts ${shown(given)} and ${shown(wanted)}.`,
      hint: "If the values are the same, the notation was at fault; if not, a step needs checking by another method.",
    });
  },
  idealReply: ({ gold }) => `\\boxed{${gold}}`,
});
