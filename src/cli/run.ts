import { join } from "node:path";
import type { Command } from "commander";
import { counted } from "../base/text.ts";
import type { RunResult } from "../protocol/batch.ts";
import type { Plan } from "../protocol/dry-run.ts";
import { type RunOptions, RunSchema } from "../protocol/options.ts";
import { EXIT } from "./exit-codes.ts";
import { addFlags } from "./flags.ts";
import { planInWords } from "./plan-words.ts";
import { withProgress } from "./progress.ts";
import { billRows, mishapsInWords, percent, printFailure, printResult, table } from "./words.ts";

export async function addRunCommand(program: Command, signal: AbortSignal): Promise<void> {
  const command = program.command("run").description("score one set of prompts on a task's rows");
  const readFlags = await addFlags(command, RunSchema);
  command.action(async () => {
    const { options, display } = readFlags();
    const { run } = await import("../protocol/batch.ts");
    const result = await withProgress(display, (onProgress) =>
      run({ ...(options as RunOptions), signal, onProgress }),
    );
    printResult(result, display, inWords);
    if (result.status !== "paused") return;
    printFailure(result.error ?? "");
    process.exitCode = EXIT.paused;
  });
}

function inWords(result: RunResult | Plan): string {
  if (result.status === "planned") return planInWords(result);
  const { mean, ci95, n, failed, mishaps, out } = result;
  return table([
    [
      "score",
      mean === null || ci95 === null
        ? "none"
        : `${percent(mean)} (95% interval ${ci95.map(percent).join(" to ")})`,
    ],
    ["rows", `${n - failed} scored${mishapsInWords(mishaps)}`],
    failed > 0 && ["left out", `${counted(failed, "row")} with an error and no score`],
    ...billRows(result),
    ["answers", join(out, "predictions.jsonl")],
  ]);
}
