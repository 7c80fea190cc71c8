import { messageOf, SetupError } from "../../base/errors.ts";
import { RefusedError, TransientError } from "../errors.ts";

const TOO_LONG =
  /context[ _](length|size|window)|(prompt|input|message|request)s? (is |are )?too long|input token count|maximum model length/i;
const FILTERED = /content[ _](filter|policy|management)|moderation|invalid_prompt|safety (system|filter)/i;

export interface HttpFailure {
  /** Absent when no response came. */
  status?: number;
  headers?: Headers;
  /** The server's own words, with its error code. */
  text: string;
}

/** Sorts a failed call into: try again, the prompts' fault, or the set-up's fault. */
export function classify({ status, headers, text }: HttpFailure, model: string, url: string): Error {
  if (status === undefined) return new TransientError(text);
  const said = `HTTP ${status}: ${text}`;
  if (status === 408 || status === 409 || status === 429)
    return new TransientError(said, {
      waitMs: askedWaitMs(headers),
      overloaded: [429, 503, 529].includes(status),
    });
  // llama.cpp has sent an overflow as a 500.
  if (status === 413 || ([400, 422, 500].includes(status) && TOO_LONG.test(text)))
    return new RefusedError("too_long", said);
  if (status >= 500)
    return new TransientError(said, {
      waitMs: askedWaitMs(headers),
      overloaded: [429, 503, 529].includes(status),
    });
  if ([400, 403, 422].includes(status) && FILTERED.test(text)) return new RefusedError("filtered", said);
  // Any other refusal would meet every row alike, and a score of 0 would hide it.
  return new SetupError({
    problem: `${url} refused a request for ${model} (${said}).`,
    mend: mendFor(status),
  });
}

function mendFor(status: number): string {
  if (status === 401 || status === 403) return "Set OPENAI_API_KEY to a key that may use this model.";
  if (status === 404) return "Check the model's name and the base URL, which usually ends in /v1.";
  return "Check the model's name and the settings that the endpoint names.";
}

function askedWaitMs(headers: Headers | undefined): number | undefined {
  const after = headers?.get("retry-after") ?? "";
  return (
    Number(headers?.get("retry-after-ms")) ||
    Number(after) * 1000 ||
    Date.parse(after) - Date.now() ||
    undefined
  );
}

/** "Connection error" says nothing; the innermost cause says ECONNREFUSED. */
export function rootCause(error: unknown): string {
  if (error instanceof Error && error.cause) return rootCause(error.cause);
  return messageOf(error) || String((error as NodeJS.ErrnoException).code);
}
