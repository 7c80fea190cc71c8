import { NO_CACHE, openCache } from "../model/cache.ts";
import { type Client, createClient } from "../model/client.ts";
import type { Account } from "./account.ts";
import type { Meter } from "./meter.ts";
import type { SharedSettings } from "./options.ts";

/** The one client as the flags set it up, billing to an account. Closing it closes its cache too. */
export function openClient(
  settings: Pick<SharedSettings, "concurrency" | "retries" | "timeout" | "cache" | "dryRun">,
  { meter, account, signal }: { meter: Meter; account: Account; signal: AbortSignal },
): Client {
  const { concurrency, retries } = settings;
  const { costCap, onPaid, onNotice } = account;
  const cache = settings.cache && !settings.dryRun ? openCache(meter.notify) : NO_CACHE;
  const client = createClient({
    ...{ concurrency, retries, cache, costCap, signal, onPaid, onNotice },
    timeoutMs: settings.timeout * 1000,
    onProgress: meter.onProgress,
  });
  return { ...client, close: () => client.close().finally(cache.close) };
}
