import { PausedError } from "../base/errors.ts";

/** The machine that was making a call is gone. The call may have been billed. */
export class CallLost extends PausedError {}

/** The model will not take this one request. The prompts caused it, so the rollout scores 0. */
export class RefusedError extends Error {
  override readonly name = "RefusedError";

  constructor(
    readonly reason: "too_long" | "filtered" | "rejected",
    message: string,
  ) {
    super(message);
  }
}

/** A failure that another try may cure. */
export class TransientError extends Error {
  override readonly name = "TransientError";

  constructor(
    message: string,
    readonly details: {
      /** How long the server asked us to wait. */
      waitMs?: number;
      /** Too many calls were in flight: a rate limit, or a full queue. */
      overloaded?: boolean;
    } = {},
  ) {
    super(message);
  }
}
