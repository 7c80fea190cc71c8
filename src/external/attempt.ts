import { appendFileSync } from "node:fs";
import { toGateway } from "../frameworks/child.ts";
import { completions } from "../model/gateway/completions.ts";
import { createGateway } from "../model/gateway/gateway.ts";
import type { Account } from "../protocol/account.ts";
import { Meter } from "../protocol/meter.ts";
import { openClient } from "../protocol/open-client.ts";
import { unwritable } from "../protocol/store/sealed.ts";
import { type AdapterCall, runAdapter } from "./adapter.ts";
import { markerCollector } from "./artifacts/markers.ts";
import { ExternalFault } from "./fault.ts";
import { HubHost } from "./models/hub-host.ts";
import { OVERRIDE } from "./models/locate.ts";
import type { ExternalSettings, Watcher } from "./options.ts";

export type Attempt = Awaited<ReturnType<typeof attempt>>;

interface Means extends Watcher {
  settings: ExternalSettings;
  account: Account;
  log: string;
  env: NodeJS.ProcessEnv;
}

/** One run of an adapter, with the gateway open to it. */
export async function attempt(
  call: AdapterCall,
  { settings, account, log, env, signal, onProgress, echo }: Means,
) {
  const { task, directory, mode } = call;
  const stopping = new AbortController();
  const stop = AbortSignal.any([signal, stopping.signal]);
  const client = openClient(settings, { meter: new Meter(onProgress), account, signal: stop });
  const host = new HubHost({
    ...{ directory, client, seed: settings.seed, maxCost: settings.maxCost, onNotice: account.onNotice },
    later: task.uses_judge && mode !== "inference" ? directory.address(directory.judge) : undefined,
    giveUp: (cause) => stopping.abort(cause),
  });
  const gateway = createGateway([completions]);
  const { apiKey } = gateway.admit(host);
  const seconds = settings.adapterTimeout;
  const overdue = new ExternalFault("timeout", {
    problem: `${task.adapter} was stopped after ${seconds} s.`,
    mend: "Raise --adapter-timeout.",
  });
  const timer = seconds && setTimeout(() => stopping.abort(overdue), 1000 * seconds);
  const markers = markerCollector();
  const startedMs = Date.now();
  try {
    const url = await gateway.url();
    const ending = await runAdapter(call, {
      stop,
      env: {
        ...env,
        ...toGateway(url, apiKey),
        [OVERRIDE]: url,
        TEAMTUNE_GATEWAY_URL: url,
        TEAMTUNE_GATEWAY_KEY: apiKey,
      },
      onOutput(text, stream) {
        if (stream === "stdout") markers.add(text);
        echo(text);
        try {
          appendFileSync(log, text);
        } catch (cause) {
          stopping.abort(unwritable(log, cause));
        }
      },
    });
    clearTimeout(timer);
    const stoppedBy: unknown = stop.reason;
    const failures = await host.end();
    return {
      ...ending,
      startedMs,
      stoppedBy,
      failures,
      usage: host.usage,
      printed: markers.lines(),
      forged: host.forgedMarkers,
    };
  } finally {
    clearTimeout(timer);
    await gateway.close();
    await client.close();
  }
}
