import { PausedError, SetupError } from "../../base/errors.ts";
import { AdapterFailed, ExternalFault, type FaultKind } from "../../external/fault.ts";
import { EXIT } from "../exit-codes.ts";

/** CreativityPrism's, but for the last two. 124 is what `timeout` gives. */
export const EXIT_BY_KIND: Record<FaultKind, number> = {
  flags: 2,
  environment: 4,
  configuration: 5,
  missing: 6,
  submission: 7,
  no_rows: 8,
  timeout: 124,
};

export function externalExitCode(fault: SetupError | PausedError): number {
  if (fault instanceof PausedError) return EXIT.paused;
  if (fault instanceof AdapterFailed) return fault.exitCode;
  return EXIT_BY_KIND[fault instanceof ExternalFault ? fault.kind : "configuration"];
}

/** Around work on external tasks, where a fault in the set-up has another code than elsewhere. */
export async function asConfiguration<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const isPlain = error instanceof SetupError && !(error instanceof ExternalFault);
    throw isPlain ? new ExternalFault("configuration", error) : error;
  }
}
