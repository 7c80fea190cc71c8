import { z } from "zod";
import { SetupError } from "../../../base/errors.ts";
import { about, aboutScoring, count } from "../../../base/fields.ts";
import { clip, paragraphs } from "../../../base/text.ts";
import { dataOption } from "../../../data/benchmark-files.ts";
import { paperSplits } from "../../../data/split-files.ts";
import { sandboxOption } from "../../../sandbox/option.ts";
import { verdict, withoutStopWord } from "../../scorers/short-answer.ts";
import { defineTask } from "../../task.ts";
import { holds, judged, normalized, OPENING_TAG, taggedAnswer, toolUses } from "./answer.ts";
import { functionTools, requireLibraries, requireSound, runnerOf, toolNames } from "./functions.ts";
import { readQuestions } from "./rows.ts";

const FORMS =
  "Write a date as YYYY-MM-DD, a name as the first name and then the last, and a number in digits with no leading zeros.";
const SHOWN = { calls: 12, chars: 200 };

export default defineTask({
  summary:
    "ToolHop: questions that take a chain of tool calls. Each row's own Python functions are its tools.",
  options: z.object({
    data: dataOption(),
    sandbox: sandboxOption(),
    scoring: z
      .enum(["answer", "paper"])
      .default("answer")
      .meta(
        aboutScoring("rules", "answer, or paper to also pass a row whose last tool result holds the gold"),
      ),
    toolOutputChars: count(100)
      .prefault(() => Number(process.env.TOOLHOP_TOOL_RESULT_CHAR_BUDGET || 6000))
      .meta(about("n", "how much of its result a tool returns")),
  }),
  paperOptions: { scoring: "paper" },

  async load(options, context) {
    if (options.sandbox === "none" && process.env.TOOLHOP_ALLOW_DATASET_EXEC !== "1") {
      throw new SetupError({
        problem: "With --sandbox none, the data set's code could reach your files and the network.",
        mend: "Use a sandbox, or set TOOLHOP_ALLOW_DATASET_EXEC=1 to allow that.",
      });
    }
    // First, so that a machine that cannot run code downloads nothing.
    const runner = await runnerOf(options, context);
    const rows = await readQuestions(options.data, context);
    await requireLibraries(
      runner,
      rows.flatMap(({ input }) => input.code.sources),
    );
    return rows;
  },
  paperSplits: (context) => paperSplits("toolhop", context),
  team: "team.yaml",
  prompt: "Answer a question that takes a chain of tool calls, where each call's result feeds the next.",
  message: ({ question }) => paragraphs(question, `Use the tools for each step. ${FORMS}`),
  contract: "End your reply with the answer alone, as short as it can be, between <answer> and </answer>.",

  prepare: async ({ input }, context) => requireSound(await runnerOf(context.options, context), input.code),
  open: async ({ code }, context) => ({
    tools: functionTools(await runnerOf(context.options, context), code, context.options.toolOutputChars),
  }),

  insist: ({ text }) =>
    OPENING_TAG.test(text)
      ? undefined
      : "Give the answer that the work so far points to, or else your best guess. Reply with nothing but that answer, between <answer> and </answer>.",
  extract: (reply) => taggedAnswer(withoutStopWord(reply)),
  sameAnswer: (a, b) => normalized(a) === normalized(b),

  score(answer, { input, gold }, { reply, transcript, options }) {
    const isPaper = options.scoring === "paper";
    const { isRight, comparison } = judged(answer, gold, isPaper);
    const uses = toolUses(transcript, toolNames(input.code));
    const last = uses.findLast(({ agent }) => agent === reply.agent);
    const isInResult = last !== undefined && holds(last.result, gold, isPaper);
    const metrics = { answer_right: Number(isRight), gold_in_last_result: Number(isInResult) };
    if (isPaper && isInResult && !isRight)
      return {
        score: 1,
        feedback: "The answer is wrong, but the last tool result holds the gold one.",
        metrics,
      };

    const chain = uses
      .slice(-SHOWN.calls)
      .map(
        ({ name, arguments: given, result }) =>
          `${name}(${clip(given, SHOWN.chars)}) gave ${clip(result, SHOWN.chars)}`,
      );
    const hint = uses.length > 0 ? `The last tool calls were:\n${chain.join("\n")}` : "No tool was called.";
    return {
      ...verdict(isRight, { question: input.question, reply, answer, gold, comparison, hint }),
      metrics,
    };
  },
  idealReply: ({ gold }) => `<answer>${gold}</answer>`,
});
