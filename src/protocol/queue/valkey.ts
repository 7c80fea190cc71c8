import { setTimeout as sleep } from "node:timers/promises";
import { Redis } from "ioredis";
import { messageOf, PausedError, SetupError } from "../../base/errors.ts";

const PASSWORD_VARIABLE = "TEAMTUNE_QUEUE_PASSWORD";
const RECONNECT_MS = 500;
/** Long enough for a server that was started in the same breath. */
const FIRST_CONTACT_MS = 5000;

/** The BullMQ queue of tickets. */
export const TICKETS = "teamtune";

export interface Ticket {
  /** The id of the exchange whose rollout waits. */
  job: string;
}

/** The URL as it may be shown: with no user, password or query. */
export function placeOfQueue(url: string): string {
  const { protocol = "", host, pathname = "" } = URL.parse(url) ?? {};
  if (/^rediss?:$/.test(protocol) && host && /^(\/\d*)?$/.test(pathname))
    return `${protocol}//${host}${pathname.replace(/\/$/, "")}`;
  throw new SetupError({
    problem: "--queue is not the URL of a Valkey or Redis server.",
    mend: `Write it as redis://host:6379, or rediss:// for TLS. A database number may follow, as in /2. The password is best put in ${PASSWORD_VARIABLE}.`,
  });
}

/** A connection that, once it has been made, comes back by itself after any outage. */
export async function connect(url: string, signal: AbortSignal): Promise<Redis> {
  const place = placeOfQueue(url);
  const redis = new Redis(url, {
    password: process.env[PASSWORD_VARIABLE] || undefined,
    maxRetriesPerRequest: null,
    retryStrategy: () => RECONNECT_MS,
  });
  let failure: unknown = "no answer";
  const isReady = new Promise<boolean>((resolve) => {
    redis.once("ready", () => resolve(true));
    redis.on("error", (error) => {
      failure = error;
      if (error.name === "ReplyError") resolve(false);
    });
    sleep(FIRST_CONTACT_MS, false, { signal: AbortSignal.any([signal]), ref: false }).then(resolve, () =>
      resolve(false),
    );
  });
  if (await isReady) return redis;

  redis.disconnect();
  signal.throwIfAborted();
  if (failure instanceof Error && failure.name === "ReplyError") {
    throw new SetupError({
      problem: `The queue at ${place} refused the connection (${failure.message}).`,
      mend: `Check the URL, and give the server's password in ${PASSWORD_VARIABLE}.`,
    });
  }
  throw queueIsDown(place, (failure as NodeJS.ErrnoException).code ?? messageOf(failure));
}

export function queueIsDown(place: string, why: string): PausedError {
  return new PausedError({
    problem: `The queue at ${place} is not answering (${why}).`,
    mend: "Check the URL and that the server is up, then run the same command again.",
  });
}
