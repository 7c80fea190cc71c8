import { z } from "zod";
import { clip } from "../../base/text.ts";
import { stopWords } from "../../sandbox/job.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { TaskContext } from "../task.ts";
import { defineTool } from "../tool.ts";
import { type CodeOptions, MOST_TOOL_SECONDS } from "./options.ts";

const OUTPUT_BYTES = 8 * 2 ** 20;

export const PYTHON_EXEC = {
  name: "python_exec",
  description:
    "Runs a Python program in a fresh process, and returns what it printed and its exit code. It has no network, and nothing is kept between calls.",
};

export function pythonExec(sandbox: Sandbox, { options, signal }: TaskContext<CodeOptions>) {
  return defineTool({
    ...PYTHON_EXEC,
    parameters: z.object({
      code: z.string().describe("The whole program."),
      stdin: z.string().nullish().describe("Its standard input."),
      timeout_s: z.coerce
        .number()
        .positive()
        .nullish()
        .describe(
          `Its time in seconds: ${options.toolTimeout} if left out, and ${MOST_TOOL_SECONDS} at most.`,
        ),
    }),
    async run({ code, stdin, timeout_s }) {
      const seconds = Math.min(timeout_s ?? options.toolTimeout, MOST_TOOL_SECONDS);
      const limits = { seconds, memoryBytes: options.memoryBytes, outputBytes: OUTPUT_BYTES };
      const files = { "main.py": code };
      const outcome = await sandbox.run({
        command: ["python", "main.py"],
        files,
        stdin: stdin ?? "",
        limits,
        signal,
      });
      // What a stopped program had printed varies from run to run, and the model's replies are cached by it.
      const stopped = stopWords(outcome, limits);
      if (stopped) return `ERROR: The program ${stopped}.`;
      const [stdout, stderr] = [outcome.stdout, outcome.stderr].map((text) =>
        clip(text, options.toolOutputChars),
      );
      return `stdout:\n${stdout}\nstderr:\n${stderr}\nexit_code: ${outcome.exitCode}`;
    },
  });
}
