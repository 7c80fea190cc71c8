import { messageOf, SetupError } from "../../base/errors.ts";

/** A library's complaint about a binary file. */
export function damaged(name: string, format: string, cause: unknown): SetupError {
  if (cause instanceof SetupError) return cause;
  return new SetupError({
    problem: `${name} cannot be read as ${format} (${messageOf(cause)}).`,
    mend: "Check that it is whole and has no password, or save it again.",
    cause,
  });
}
