import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { cacheDir, saveText } from "../../../base/cache-dir.ts";
import { digest } from "../../../base/digest.ts";
import { PausedError } from "../../../base/errors.ts";
import { parseJson } from "../../../base/json.ts";
import { persist } from "../../../model/retry.ts";
import { fetchPages } from "./api.ts";
import type { Service } from "./options.ts";
import type { Page } from "./tools.ts";

const RETRIES = 4;

/** All the requests of this process to one wiki. They go one at a time, so a wait that it asks for holds them all. */
class Lane {
  readonly inTurn = pLimit(1);
  lastSentMs = Number.NEGATIVE_INFINITY;
  outage?: PausedError;
}

const lanes = new Map<string, Lane>();

/** Asks from the cache on disk, else from the wiki: throttled, retried, and paused on a lasting outage. */
export async function askWiki(
  service: Service,
  query: Record<string, string>,
  signal: AbortSignal,
  retries = RETRIES,
): Promise<Page[]> {
  const path = join(cacheDir(), "wikipedia", `${digest([service.url, query])}.json`);
  const lane = lanes.get(service.url) ?? new Lane();
  lanes.set(service.url, lane);
  const earlierOutage = lane.outage;

  async function askInTurn(): Promise<Page[]> {
    // Those that queued behind a request that gave up would each spend as long on the same failure.
    if (lane.outage !== earlierOutage) throw lane.outage;
    const pages = await persist({ place: service.url, retries, signal }, async (signal) => {
      const waitMs = lane.lastSentMs + 60_000 / service.requestsPerMinute - performance.now();
      if (waitMs > 0) await sleep(waitMs, undefined, { signal });
      lane.lastSentMs = performance.now();
      return fetchPages(service, query, signal);
    }).catch((cause) => {
      if (!(cause instanceof PausedError)) throw cause;
      const mend =
        "Check the connection and --wikipedia-url, or lower --wikipedia-rate. Then run the same command again.";
      lane.outage = new PausedError({ problem: cause.problem, mend, cause });
      throw lane.outage;
    });
    // A full disk must not reach the agent as the tool's answer.
    await saveText(path, JSON.stringify(pages)).catch(() => {});
    return pages;
  }
  // Members of a team often ask the same thing at once, so the cache is read again after the wait.
  return (await stored(path)) ?? lane.inTurn(async () => (await stored(path)) ?? askInTurn());
}

async function stored(path: string): Promise<Page[] | undefined> {
  return parseJson(await readFile(path, "utf8").catch(() => "")) as Page[] | undefined;
}
