import { at, maxBy } from "../base/lists.ts";
import { TransientError } from "./errors.ts";
import type { Endpoint } from "./types.ts";

const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 30_000;

/** Several servers of one model as one endpoint. One that fails is rested, and tried again until it returns. */
export function balanced(endpoints: ReadonlyMap<string, Endpoint>, notify: (text: string) => void): Endpoint {
  if (endpoints.size === 1) return at([...endpoints.values()], 0);
  const servers = [...endpoints].map(([url, endpoint]) => ({
    url,
    endpoint,
    inFlight: 0,
    failures: 0,
    backAtMs: 0,
  }));
  type Server = (typeof servers)[number];
  let turn = 0;

  async function use<T>(
    server: Server,
    call: (endpoint: Endpoint) => Promise<T>,
    signal: AbortSignal,
  ): Promise<T> {
    server.inFlight++;
    try {
      const result = await call(server.endpoint);
      Object.assign(server, { failures: 0, backAtMs: 0 });
      return result;
    } catch (error) {
      if (error instanceof TransientError && !signal.aborted && server.backAtMs <= performance.now()) {
        const restMs = Math.min(LONGEST_REST_MS, FIRST_REST_MS * 2 ** server.failures++);
        server.backAtMs = performance.now() + Math.max(restMs, error.details.waitMs ?? 0);
        if (!error.details.overloaded)
          notify(`${server.url} failed, and is left out until it answers again.`);
      }
      throw error;
    } finally {
      server.inFlight--;
    }
  }

  /** One call at a time finds out whether a failed server is back. */
  const isReady = ({ backAtMs, failures, inFlight }: Server) =>
    backAtMs <= performance.now() && (failures === 0 || inFlight === 0);

  return {
    async open(signal) {
      const tries = servers.map((server) => use(server, (endpoint) => endpoint.open(signal), signal));
      const ends = await Promise.allSettled(tries);
      const fault = ends.find((end) => end.status === "rejected" && !(end.reason instanceof TransientError));
      return at(
        tries,
        fault
          ? ends.indexOf(fault)
          : Math.max(
              0,
              ends.findIndex(({ status }) => status === "fulfilled"),
            ),
      );
    },

    async complete(request, signal) {
      const first = turn++ % servers.length;
      let untried = [...servers.slice(first), ...servers.slice(0, first)];
      for (;;) {
        const ready = untried.filter(isReady);
        const server =
          ready.length > 0
            ? maxBy(ready, ({ inFlight }) => -inFlight)
            : maxBy(untried, ({ failures }) => -failures);
        untried = untried.filter((other) => other !== server);
        try {
          return await use(server, (endpoint) => endpoint.complete(request, signal), signal);
        } catch (error) {
          // Another server is tried at once, and uses up none of the call's retries.
          if (!(error instanceof TransientError) || signal.aborted || untried.length === 0) throw error;
        }
      }
    },

    async close() {
      await Promise.all(servers.map(({ endpoint }) => endpoint.close()));
    },
  };
}
