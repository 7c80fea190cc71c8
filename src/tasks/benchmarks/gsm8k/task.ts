import { z } from "zod";
import { readBenchmark } from "../../../data/benchmark-rows.ts";
import { numberScoring } from "../../scorers/number.ts";
import { defineTask } from "../../task.ts";

const HUB = {
  repo: "openai/gsm8k",
  revision: "740312add88f781978c0658806c59bc2815b9866",
  files: ["main/test-00000-of-00001.parquet"],
};

export default defineTask({
  summary: "GSM8K: school word problems with a number for an answer.",
  options: z.object({
    data: z.string().optional().meta({
      description: "a file or folder to read in place of the Hub",
      value: "path",
      affectsScores: false,
    }),
  }),
  load: ({ data }, context) =>
    readBenchmark(
      {
        hub: HUB,
        data,
        columns: ["question", "answer"],
        row: ({ question, answer }, number) => ({ id: `gsm8k_${number}`, input: question, gold: answer }),
      },
      context,
    ),
  team: "team.yaml",
  prompt: "Solve the arithmetic word problem, one step at a time.",
  ...numberScoring(),
  // A gold answer is a worked solution, with notes such as <<48/2=24>> and a last line such as "#### 72".
  idealReply({ gold }) {
    const parts = gold.replace(/<<[^<>]*>>/g, "").split("####");
    const result = parts.pop()?.trim();
    return `${parts.join("").trim()}\nAnswer: ${result}`.trim();
  },
});
