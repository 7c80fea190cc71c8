import { type Explanation, type PausedError, SetupError } from "../base/errors.ts";

export type Fault = SetupError | PausedError;

/** Each has an exit code of its own in CreativityPrism's contract. Any other SetupError is bad configuration. */
export type FaultKind =
  "flags" | "environment" | "configuration" | "missing" | "submission" | "no_rows" | "timeout";

export class ExternalFault extends SetupError {
  constructor(
    readonly kind: FaultKind,
    explanation: Explanation,
  ) {
    super(explanation);
  }
}

/** The adapter's exit code becomes the run's. */
export class AdapterFailed extends SetupError {
  constructor(
    readonly exitCode: number,
    explanation: Explanation,
  ) {
    super(explanation);
  }
}

/** For `catch`, where one task's fault must not end the work on the others. */
export function asFault(error: unknown): SetupError {
  if (error instanceof SetupError) return error;
  throw error;
}
