import type { HubFiles } from "../../data/benchmark-files.ts";
import type { Fields } from "./json-lines.ts";

/** What a team is given. */
export interface Problem {
  question: string;
  starterCode: string;
  /** The function that the tests call. Without one, they use standard input and output. */
  functionName?: string;
}

export interface Test {
  /** Standard input, or a call's arguments. Undefined where the data set gives an output with no input. */
  input: string | undefined;
  /** Likewise. */
  expected: string | undefined;
}

/** `lenient` is a pass that needed a tolerance, or that ignored order. */
export type Verdict = "pass" | "lenient" | "fail";

/** A line of a data set. */
export interface Entry {
  id: string;
  problem: Problem;
  tags: Record<string, string>;
  /** The tests as the file spells them. */
  testsText: string;
}

/** All that differs between two data sets of programming problems. */
export interface ProblemSet {
  hub: HubFiles;
  /** Throws if the line is not of this data set. */
  entryOf(fields: Fields): Entry;
  /** Whether there is anything to score on. It must be quick, since every row is asked. */
  hasTests(testsText: string): boolean;
  testsOf(testsText: string): Test[];
  /** Python that runs before each program, in its namespace. */
  prelude: string;
  /** See `python/run_test.py`. */
  argumentForm: "lines" | "list";
  compareOutput(actual: string, expected: string): Verdict;
  /** Both sides are JSON. */
  compareResult(actual: string, expected: string): Verdict;
}
