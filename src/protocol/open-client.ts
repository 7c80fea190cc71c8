import { type Client, type ClientOptions, createClient } from "../model/client.ts";
import { openPool } from "../model/pool.ts";
import type { Account } from "./account.ts";
import type { Meter } from "./meter.ts";
import type { SharedSettings } from "./options.ts";

/** The one client as the flags set it up, billing to an account. Unless it is lent a pool, it has its own. */
export function openClient(
  settings: Pick<SharedSettings, "concurrency" | "retries" | "timeout" | "cache" | "dryRun">,
  { meter, account, signal }: { meter: Meter; account: Account; signal: AbortSignal },
  lent: Partial<Pick<ClientOptions, "pool" | "onSideCall">> = {},
): Client {
  const { concurrency, retries } = settings;
  const { costCap, onPaid, onNotice } = account;
  const pool =
    lent.pool ?? openPool({ concurrency, cache: settings.cache && !settings.dryRun }, meter.notify);
  const client = createClient({
    ...{ pool, retries, costCap, signal, onPaid, onNotice },
    timeoutMs: settings.timeout * 1000,
    onProgress: meter.onProgress,
    onSideCall: lent.onSideCall,
  });
  return lent.pool ? client : { ...client, close: () => client.close().finally(pool.close) };
}
