import { setTimeout as sleep } from "node:timers/promises";
import { startModelServer } from "../dist/testing/index.js";

/** A simulated model whose replies take from half to one and a half of `meanMs`. It measures from its first call to its last. */
export async function startSlowModel(script, meanMs) {
  let [calls, busyMs, firstMs, lastMs] = [0, 0, undefined, 0];
  const server = await startModelServer(async (request) => {
    const startMs = performance.now();
    firstMs ??= startMs;
    await sleep(meanMs * (0.5 + (request.seed % 1000) / 1000));
    lastMs = performance.now();
    calls++;
    busyMs += lastMs - startMs;
    return script(request);
  });
  return {
    url: server.url,
    close() {
      server.close();
      return { calls, seconds: (lastMs - firstMs) / 1000, meanInFlight: busyMs / (lastMs - firstMs) };
    },
  };
}
