import { z } from "zod";
import { about, aboutScoring, count } from "../../base/fields.ts";
import { dataOption } from "../../data/benchmark-files.ts";
import { sandboxOption } from "../../sandbox/option.ts";

export const MOST_TOOL_SECONDS = 30;

interface Defaults {
  /** Starts the names of MAS-PromptBench's variables, which stand in for these flags. */
  prefix: string;
  memoryVariable: string;
  testSeconds: number;
  maxTests: number;
}

/** The options that every code task has. */
export function codeOptions({ prefix, memoryVariable, testSeconds, maxTests }: Defaults) {
  const orVariable = (field: z.ZodNumber, name: string, usual: number) =>
    field.prefault(() => Number(process.env[`${prefix}_${name}`] || usual));
  return {
    data: dataOption(),
    sandbox: sandboxOption(),
    maxTestsPerRow: z
      .int()
      .default(maxTests)
      .meta(aboutScoring("n", "score on a row's first n tests; 0 takes all")),
    testTimeout: orVariable(z.number().positive().max(3600), "TEST_TIMEOUT_S", testSeconds).meta(
      aboutScoring("seconds", "the time for each test"),
    ),
    memoryBytes: orVariable(count(0), memoryVariable, 2 ** 32)
      .refine((bytes) => bytes === 0 || bytes >= 2 ** 27, "Give at least 134217728 (128 MiB), or 0")
      .meta(aboutScoring("n", "a program's memory; 0 lifts the limit")),
    toolTimeout: orVariable(z.number().positive().max(MOST_TOOL_SECONDS), "TOOL_TIMEOUT_S", 10).meta(
      about("seconds", "the time for python_exec, where the agent names none"),
    ),
    toolOutputChars: orVariable(count(100), "TOOL_OUTPUT_CHAR_BUDGET", 4000).meta(
      about("n", "how much of each stream python_exec returns"),
    ),
  };
}

export type CodeOptions = z.output<z.ZodObject<ReturnType<typeof codeOptions>>>;
