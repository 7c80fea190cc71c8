import { z } from "zod";
import { parseJson } from "../../../base/json.ts";
import { fold } from "../../../base/text.ts";
import { rstrip, strip } from "../../../data/python-text.ts";
import type { ProblemSet } from "../../code/problem.ts";
import { compareOutput, compareResult } from "./compare.ts";
import { unpackTests } from "./packed-tests.ts";

/** Longer tests are unpacked only for scoring. All of them would take minutes. */
const CHECKED_CHARS = 100_000;

const MODULES =
  "string re datetime collections heapq bisect copy math random statistics itertools functools operator io sys json";

const Line = z.object({
  question_id: z.union([z.string().min(1), z.int()]),
  question_content: z.string().nullable(),
  starter_code: z.string().nullish(),
  difficulty: z.string(),
  platform: z.string(),
  private_test_cases: z.string().nullable(),
  metadata: z.preprocess(
    (value) => (typeof value === "string" ? parseJson(value || "{}") : value),
    z.object({ func_name: z.string().nullish() }).nullable(),
  ),
});

export const liveCodeBench: ProblemSet = {
  hub: {
    repo: "livecodebench/code_generation_lite",
    revision: "0fe84c3912ea0c4d4a78037083943e8f0c4dd505",
    files: ["test.jsonl", "test2.jsonl", "test3.jsonl", "test4.jsonl", "test5.jsonl", "test6.jsonl"],
  },
  entryOf(fields) {
    const line = Line.parse(fields);
    return {
      id: `${line.question_id}`,
      problem: {
        question: strip(line.question_content ?? ""),
        starterCode: rstrip(line.starter_code ?? ""),
        functionName: line.metadata?.func_name || undefined,
      },
      tags: { difficulty: fold(line.difficulty), platform: fold(line.platform) },
      testsText: line.private_test_cases ?? "",
    };
  },
  hasTests: (packed) => packed.length > CHECKED_CHARS || unpackTests(packed).length > 0,
  testsOf: unpackTests,
  // As in LiveCodeBench's own harness. Its starter code uses `List` without importing it.
  prelude: [
    ...`${MODULES} builtins typing`.split(" ").map((name) => `from ${name} import *`),
    `import ${MODULES.replaceAll(" ", ", ")}`,
    "sys.setrecursionlimit(50_000)",
  ].join("\n"),
  argumentForm: "lines",
  compareOutput,
  compareResult,
};
