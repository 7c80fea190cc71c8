import { z } from "zod";
import { about } from "../../../base/fields.ts";
import { fenced, paragraphs } from "../../../base/text.ts";
import { paperSplits } from "../../../data/split-files.ts";
import { codeTask } from "../../code/code-task.ts";
import { codeOptions } from "../../code/options.ts";
import type { Problem } from "../../code/problem.ts";
import { defineTask } from "../../task.ts";
import { liveCodeBench } from "./problems.ts";

export default defineTask({
  ...codeTask(liveCodeBench),
  summary: "LiveCodeBench: contest problems in Python, scored by hidden tests.",
  team: "team.yaml",
  prompt:
    "Solve a problem from a programming contest in Python. Hidden tests judge the solution, each within a time limit.",
  options: z.object({
    ...codeOptions({ prefix: "LCB", memoryVariable: "FUNCTIONAL_MEMORY_BYTES", testSeconds: 6, maxTests: 0 }),
    difficulty: z
      .enum(["easy", "medium", "hard"])
      .optional()
      .meta(about("level", "only easy, medium or hard rows")),
    platform: z
      .enum(["codeforces", "leetcode", "atcoder"])
      .optional()
      .meta(about("site", "only rows from codeforces, leetcode or atcoder")),
  }),
  paperSplits: (context) => paperSplits("lcb", context),
  paperOptions: { maxTestsPerRow: 3 },
  message: ({ question, starterCode }: Problem) =>
    paragraphs(
      question,
      starterCode
        ? `Complete this starter code:\n${fenced(starterCode, "python")}`
        : "Write a program that reads standard input and writes its answer to standard output. It must solve any valid input, so do not build the samples into it.",
      "Give the code in a fenced python block.",
    ),
});
