import { join } from "node:path";
import { inScratch } from "../sandbox/scratch.ts";
import { type AdapterCall, adapterCommand, runAdapter } from "./adapter.ts";
import { AdapterFailed } from "./fault.ts";
import { OVERRIDE } from "./models/locate.ts";
import { DRY } from "./shell.ts";

const MOST_SECONDS = 180;
const MOST_CHARS = 10e6;

/**
 * Runs an adapter dry, into a temporary folder, and gives its stdout. Being dry is up to the adapter, so it gets
 * no gateway and no key either.
 */
export function rehearse(call: Omit<AdapterCall, "folder">, signal: AbortSignal): Promise<string> {
  return inScratch(undefined, async (scratch) => {
    const dryCall = { ...call, folder: join(scratch, "run") };
    const deadline = AbortSignal.timeout(1000 * MOST_SECONDS);
    let printed = "";
    const { exitCode, lastLines } = await runAdapter(dryCall, {
      stop: AbortSignal.any([signal, deadline]),
      env: {
        [DRY]: "1",
        [OVERRIDE]: undefined,
        CREATIVITYPRISM_API_KEYS: join(scratch, "no-keys.json"),
        TEAMTUNE_SCRATCH: scratch,
        TEAMTUNE_INFERENCE_ARTIFACT: call.mode === "eval" ? join(scratch, "inference") : undefined,
      },
      onOutput(text, stream) {
        if (stream === "stdout" && printed.length < MOST_CHARS) printed += text;
      },
    });
    signal.throwIfAborted();
    if (exitCode === 0) return printed;
    const command = adapterCommand(dryCall);
    const flags = command
      .slice(command.indexOf(dryCall.folder) + 1)
      .map((word) => ` ${word}`)
      .join("");
    const ending = deadline.aborted ? `did not end in ${MOST_SECONDS} s` : `failed with exit ${exitCode}`;
    throw new AdapterFailed(exitCode, {
      problem: `The dry run of ${call.task.adapter}${flags} ${ending}${lastLines ? `:\n${lastLines}\n` : "."}`,
      mend: `Put its commands behind run_stage, and skip the search for their files when ${DRY} is set.`,
    });
  });
}
