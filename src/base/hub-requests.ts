import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, PausedError, SetupError } from "./errors.ts";
import type { OnProgress } from "./progress.ts";
import { urlFrom } from "./validate.ts";

export interface HubRequest {
  repo: { type: "model" | "dataset"; name: string };
  revision?: string;
  onProgress: OnProgress;
  signal: AbortSignal;
}

export class NoSuchRevision extends SetupError {}

/** The Hub counts requests in windows of five minutes, so it has no reason to ask for more. */
const LONGEST_WAIT_SECONDS = 300;
const MOST_WAITS = 3;

export async function hubGet(request: HubRequest, url: string, method = "GET"): Promise<Response> {
  const { signal, onProgress } = request;
  if (/^(1|on|yes|true)$/i.test(process.env.HF_HUB_OFFLINE ?? "")) {
    throw new SetupError({
      problem: `The ${nameOf(request)} is not in the cache, and HF_HUB_OFFLINE forbids a download.`,
      mend: "Unset HF_HUB_OFFLINE for one run.",
    });
  }
  // A listing's next page can be anywhere. On a redirect to another origin, `fetch` drops the token itself.
  const token = new URL(url).origin === new URL(hubUrl()).origin ? await hubToken() : undefined;
  for (let waits = 0; ; waits++) {
    const response = await fetch(url, {
      method,
      signal,
      headers: token ? { authorization: `Bearer ${token}` } : {},
    });
    if (response.ok) return response;
    await response.body?.cancel();
    const seconds = askedWait(response);
    if (!(seconds <= LONGEST_WAIT_SECONDS) || waits === MOST_WAITS) throw refusal(request, response);
    onProgress({ kind: "notice", text: `The Hub limits its requests, and asks for a wait of ${seconds} s.` });
    // The Hub rounds to whole seconds.
    await sleep(1000 * seconds + 500, undefined, { signal });
  }
}

/** NaN when none is asked for. */
function askedWait({ status, headers }: Response): number {
  if (status !== 429) return Number.NaN;
  return Number(
    /;\s*t=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] ?? headers.get("retry-after") ?? undefined,
  );
}

function refusal(request: HubRequest, { status, headers }: Response): Error {
  if (![400, 401, 403, 404].includes(status)) return new Error(`HTTP ${status}`);
  switch (headers.get("x-error-code")) {
    case "GatedRepo":
      return new SetupError({
        problem: `The ${nameOf(request)} is gated.`,
        mend: "Accept its terms on its Hub page, and set HF_TOKEN to a token of that account.",
      });
    case "RevisionNotFound":
      return noSuchRevision(request);
    default:
      return new SetupError({
        problem: `The Hub has no ${nameOf(request)} that you may read (HTTP ${status}).`,
        mend: "Check the name. If it is private, set HF_TOKEN.",
      });
  }
}

export function noSuchRevision(request: HubRequest): NoSuchRevision {
  return new NoSuchRevision({
    problem: `The ${nameOf(request)} has no revision ${JSON.stringify(request.revision ?? "main")}.`,
    mend: "Give a commit, a tag or a branch from its page on the Hub.",
  });
}

function nameOf({ repo }: HubRequest): string {
  return `${repo.type === "dataset" ? "data set" : repo.type} ${repo.name}`;
}

export function explain({ repo, signal }: HubRequest, error: unknown): unknown {
  if (signal.aborted) return signal.reason;
  if (error instanceof SetupError) return error;
  const reason = messageOf((error instanceof Error && error.cause) || error);
  return new PausedError({
    problem: `Could not download ${repo.name} from ${new URL(hubUrl()).origin} (${reason}).`,
    mend: "Check the connection, or set HF_ENDPOINT to a mirror, and run the same command again.",
    cause: error,
  });
}

export function hubUrl(): string {
  return urlFrom("HF_ENDPOINT", "https://huggingface.co").replace(/\/+$/, "");
}

async function hubToken(): Promise<string | undefined> {
  const { HF_TOKEN, HF_HOME, XDG_CACHE_HOME } = process.env;
  const home = HF_HOME || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  const token = (HF_TOKEN || (await readIfThere(join(home, "token"))))?.trim();
  // `fetch` would quote a malformed token in its error.
  if (!token || /^[!-~]+$/.test(token)) return token;
  throw new SetupError({ problem: "The Hub token holds a stray character.", mend: "Set HF_TOKEN again." });
}

export async function readIfThere(path: string): Promise<string | undefined> {
  return existsSync(path) ? readFile(path, "utf8") : undefined;
}
