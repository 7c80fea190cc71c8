import type { Command } from "commander";
import { GateFlags, parseFlags } from "../../external/options.ts";
import type { Values } from "../config.ts";
import { addFlagsOver } from "../flags.ts";
import { findingsInWords, printFailure, printResult } from "../words.ts";
import { asConfiguration, EXIT_BY_KIND } from "./faults.ts";

export function checksExternalTasks(command: Command, config: Values, signal: AbortSignal): void {
  const readFlags = addFlagsOver(command, GateFlags, config);
  command.action(() =>
    asConfiguration(async () => {
      const { options, display } = readFlags();
      const { checkTasks } = await import("../../external/gate.ts");
      const result = await checkTasks(parseFlags(GateFlags, options), signal);
      printResult(result, display, findingsInWords);
      for (const { task, error } of result.faults) printFailure(`${task}: ${error}`);
      if (result.faults.length > 0) process.exitCode = EXIT_BY_KIND.configuration;
    }),
  );
}
