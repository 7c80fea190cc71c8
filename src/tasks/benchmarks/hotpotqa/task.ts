import { z } from "zod";
import { about } from "../../../base/fields.ts";
import { dataOption } from "../../../data/benchmark-files.ts";
import { hashedId, readBenchmark } from "../../../data/benchmark-rows.ts";
import { paperSplits } from "../../../data/split-files.ts";
import { ANSWER_CONTRACT, answerLine } from "../../answer-line.ts";
import { shown } from "../../scorers/scoring.ts";
import { verdict } from "../../scorers/short-answer.ts";
import { defineTask } from "../../task.ts";
import { liveWiki, requireWiki } from "../../tools/wikipedia/live.ts";
import { offlineWiki } from "../../tools/wikipedia/offline.ts";
import { serviceOf, WIKIPEDIA_OPTIONS } from "../../tools/wikipedia/options.ts";
import { WIKIPEDIA_TOOLS, wikipediaTools } from "../../tools/wikipedia/tools.ts";
import { measures, normalized, shortAnswer } from "./answer.ts";
import { textOf, withParagraphs } from "./question.ts";

const HUB = {
  repo: "hotpotqa/hotpot_qa",
  revision: "1908d6afbbead072334abe2965f91bd2709910ab",
  files: ["distractor/validation-00000-of-00001.parquet"],
};

export default defineTask({
  summary: "HotpotQA: questions that take two Wikipedia articles to answer, with tools to look them up.",
  options: z.object({
    data: dataOption(),
    wikipedia: z
      .enum(["live", "offline"])
      .default("live")
      .meta(about("mode", "live, or offline to search each row's own paragraphs")),
    ...WIKIPEDIA_OPTIONS,
  }),
  async load(options, context) {
    const isOffline = options.wikipedia === "offline";
    if (!isOffline) await requireWiki(serviceOf(options), context.signal);
    return readBenchmark(
      {
        hub: HUB,
        data: options.data,
        columns: ["question", "answer"],
        // The authors' own files say `_id`.
        optionalColumns: ["id", "_id", "type", "level", ...(isOffline ? (["context"] as const) : [])],
        row: ({ id, _id, question, answer, type, level, context }) => ({
          id: id || _id || hashedId("hotpotqa", question),
          input: isOffline ? withParagraphs(question, context) : question,
          gold: answer,
          tags: { ...(type && { type }), ...(level && { level }) },
        }),
      },
      context,
    );
  },
  paperSplits: (context) => paperSplits("hotpotqa", context),
  team: "team.yaml",
  prompt: "Answer a question that takes facts from more than one Wikipedia article.",
  message: textOf,
  workspaceTools: WIKIPEDIA_TOOLS,
  open: (input, { options, signal }) => ({
    tools: wikipediaTools(
      typeof input === "string" ? liveWiki(serviceOf(options), signal) : offlineWiki(input.paragraphs),
    ),
  }),
  contract: `${ANSWER_CONTRACT}\nKeep that answer to about 1 to 5 words with no markup: a bare yes or no, a year, a name or a place.`,
  extract: shortAnswer,
  sameAnswer: (a, b) => normalized(a) === normalized(b),
  score(answer, { input, gold }, { reply }) {
    const [given, wanted] = [normalized(answer), normalized(gold)];
    const metrics = measures(given, wanted);
    const result = verdict(given === wanted, {
      question: textOf(input),
      reply,
      answer,
      gold,
      comparison: `They are compared as ${shown(given)} and ${shown(wanted)}, with an F1 of ${metrics.f1}.`,
      hint: "Only an exact match scores. Shared words point to an answer of the wrong length; none, to a missed look-up.",
    });
    return { ...result, metrics };
  },
  idealReply: ({ gold }) => answerLine(gold.replace(/\s+/g, " ")),
});
