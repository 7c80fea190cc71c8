import { join } from "node:path";
import type { Command } from "commander";
import { counted } from "../base/text.ts";
import type { RunResult } from "../protocol/batch.ts";
import { type RunOptions, RunSchema } from "../protocol/options.ts";
import { EXIT } from "./exit-codes.ts";
import { addFlags, type Display } from "./flags.ts";
import { withProgress } from "./progress.ts";
import { billRows, mishapsInWords, percent, printable, printResult, table } from "./words.ts";

export async function addRunCommand(program: Command, signal: AbortSignal): Promise<void> {
  const command = program.command("run").description("score one set of prompts on a task's rows");
  const readFlags = await addFlags(command, RunSchema);
  command.action(async (flags: Display) => {
    const { run } = await import("../protocol/batch.ts");
    const result = await withProgress(flags, (onProgress) =>
      run({ ...(readFlags() as RunOptions), signal, onProgress }),
    );
    printResult(result, flags, inWords);
    if (result.error === null) return;
    process.stderr.write(`teamtune: ${printable(result.error)}\n`);
    process.exitCode = EXIT.paused;
  });
}

function inWords({ mean, ci95, n, failed, mishaps, out, ...bill }: RunResult): string {
  return table([
    [
      "score",
      mean === null || ci95 === null
        ? "none"
        : `${percent(mean)} (95% interval ${ci95.map(percent).join(" to ")})`,
    ],
    ["rows", `${n - failed} scored${mishapsInWords(mishaps)}`],
    failed > 0 && ["left out", `${counted(failed, "row")} with an error and no score`],
    ...billRows(bill),
    ["answers", join(out, "predictions.jsonl")],
  ]);
}
