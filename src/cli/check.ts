import type { Command } from "commander";
import { GateFlags, parseFlags } from "../external/options.ts";
import type { Finding } from "../protocol/check.ts";
import { JobSchema, parseJobOptions } from "../protocol/options.ts";
import type { Values } from "./config.ts";
import { externalChoice } from "./external/choice.ts";
import { asConfiguration, EXIT_BY_KIND } from "./external/faults.ts";
import { addFlags, addFlagsOver } from "./flags.ts";
import { withProgress } from "./progress.ts";
import { printFailure, printResult, table } from "./words.ts";

export async function addCheckCommand(program: Command, signal: AbortSignal): Promise<void> {
  const command = program.command("check").description("try a task and the set-up, at no cost");
  const external = await externalChoice(command);
  if (external) return checksExternalTasks(command, external, signal);
  const readFlags = await addFlags(command, JobSchema);
  command.action(async () => {
    const { options, display } = readFlags();
    const { resolveMethod } = await import("../optimizers/methods.ts");
    const { checkSetUp } = await import("../protocol/check.ts");
    const findings = await withProgress(display, async (onProgress) => {
      const settings = parseJobOptions({ ...options, signal, onProgress });
      return checkSetUp(settings, await resolveMethod(settings));
    });
    printResult({ status: "checked", findings }, display, inWords);
  });
}

function checksExternalTasks(command: Command, config: Values, signal: AbortSignal): void {
  const readFlags = addFlagsOver(command, GateFlags, config);
  command.action(() =>
    asConfiguration(async () => {
      const { options, display } = readFlags();
      const { checkTasks } = await import("../external/gate.ts");
      const result = await checkTasks(parseFlags(GateFlags, options), signal);
      printResult(result, display, inWords);
      for (const { task, error } of result.faults) printFailure(`${task}: ${error}`);
      if (result.faults.length > 0) process.exitCode = EXIT_BY_KIND.configuration;
    }),
  );
}

function inWords({ findings }: { findings: Finding[] }): string {
  return table(
    findings.map(({ subject, confirmed, detail }) => [confirmed ? "ok" : "note", `${subject}: ${detail}`]),
  );
}
