import { z } from "zod";
import { about } from "../../../base/fields.ts";
import { fenced, paragraphs } from "../../../base/text.ts";
import { paperSplits } from "../../../data/split-files.ts";
import { codeTask } from "../../code/code-task.ts";
import { codeOptions } from "../../code/options.ts";
import type { Problem } from "../../code/problem.ts";
import { defineTask } from "../../task.ts";
import { apps } from "./problems.ts";

export default defineTask({
  ...codeTask(apps),
  summary:
    "APPS: programming problems in Python, from introductory to competition level, scored by hidden tests.",
  team: "../lcb/team.yaml",
  prompt: "Solve a programming problem in Python. Hidden tests judge the solution, each within a time limit.",
  options: z.object({
    ...codeOptions({
      prefix: "APPS",
      memoryVariable: "CALL_BASED_MEMORY_BYTES",
      testSeconds: 4,
      maxTests: 20,
    }),
    difficulty: z
      .enum(["introductory", "interview", "competition"])
      .optional()
      .meta(about("level", "only introductory, interview or competition rows")),
  }),
  paperSplits: (context) => paperSplits("apps", context),
  paperOptions: { maxTestsPerRow: 3, difficulty: "interview" },
  message: ({ question, starterCode, functionName }: Problem) =>
    paragraphs(
      `QUESTION:\n${question}`,
      starterCode && `Start from this code:\n${fenced(starterCode, "python")}`,
      functionName
        ? `The tests call \`${functionName}\` with their arguments, and check what it returns.`
        : "The program must read standard input and write its answer to standard output.",
      "Give the solution in one fenced python block.",
      "ANSWER:",
    ),
});
