import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import pRetry from "p-retry";
import { canonicalJson } from "../base/digest.ts";
import { PausedError } from "../base/errors.ts";
import { at } from "../base/lists.ts";
import type { OnProgress } from "../base/progress.ts";
import { together } from "../base/waves.ts";
import type { ModelAddress } from "./address.ts";
import { RefusedError, TransientError } from "./errors.ts";
import type { ChatRequest, Completion, Endpoint, EndpointFacts } from "./types.ts";

const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 30_000;
/** A server that asks for a longer wait is better left, and the work resumed later. */
const LONGEST_ASKED_WAIT_MS = 120_000;

export interface Model {
  name: string;
  /** Checks that the model can be reached, downloading it if need be. Spends nothing. */
  open(): Promise<EndpointFacts>;
  /** Throws RefusedError for this request's own fault, PausedError for an outage, else SetupError. */
  complete(request: ChatRequest): Promise<Completion>;
}

export interface ClientOptions {
  concurrency: number;
  retries: number;
  signal: AbortSignal;
  onProgress: OnProgress;
}

export interface Client {
  model(address: ModelAddress): Model;
  close(): Promise<void>;
}

/** The one way to reach a model. All of a client's models share its limit on calls in flight. */
export function createClient({ concurrency, retries, signal, onProgress }: ClientOptions): Client {
  const limit = pLimit(concurrency);
  const models = new Map<string, Model>();
  const opened: Endpoint[] = [];

  async function persist<T>(
    place: string,
    tries: number,
    call: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    // A signal per call, so that listeners do not pile up on the caller's.
    const own = AbortSignal.any([signal]);
    const attempt = () => {
      own.throwIfAborted();
      return call(own);
    };
    try {
      return await pRetry(() => limit(attempt), {
        retries: tries - 1,
        minTimeout: FIRST_BACKOFF_MS,
        maxTimeout: LONGEST_BACKOFF_MS,
        randomize: true,
        signal: own,
        async shouldRetry({ error }) {
          if (!(error instanceof TransientError) || (error.waitMs ?? 0) > LONGEST_ASKED_WAIT_MS) return false;
          await sleep(Math.max(0, error.waitMs ?? 0), undefined, { signal: own });
          return true;
        },
      });
    } catch (cause) {
      signal.throwIfAborted();
      if (!(cause instanceof TransientError)) throw cause;
      throw new PausedError({
        problem: `${place} is not answering (${cause.message}).`,
        mend: "Check the URL and that the server is up, then run the same command again.",
        cause,
      });
    }
  }

  function connect(address: ModelAddress): Model {
    const place = "baseUrls" in address ? address.baseUrls.join(", ") : address.name;
    let ready: Promise<{ endpoints: Endpoint[]; facts: EndpointFacts }> | undefined;
    let calls = 0;

    async function start() {
      const endpoints = await endpointsAt(address, onProgress);
      opened.push(...endpoints);
      // A mistyped URL should be told at once, so it gets one more try and no long back-off.
      const facts = await together(
        endpoints.map((endpoint) => persist(place, 2, (own) => endpoint.open(own))),
      );
      return { endpoints, facts: at(facts, 0) };
    }
    const started = () => (ready ??= start());

    async function send(request: ChatRequest): Promise<Completion> {
      const { endpoints } = await started();
      const next = () => at(endpoints, calls++ % endpoints.length);
      return withoutThinking(await persist(place, retries + 1, (own) => next().complete(request, own)));
    }

    return {
      name: address.name,
      open: async () => (await started()).facts,
      complete: (request) =>
        send(request).catch((error) => {
          // A server may count the output cap against its window. Without one, it uses the room left.
          const capMayBeAtFault = "baseUrls" in address && request.maxTokens !== undefined;
          if (!(error instanceof RefusedError && error.reason === "too_long" && capMayBeAtFault)) throw error;
          return send({ ...request, maxTokens: undefined });
        }),
    };
  }

  return {
    model(address) {
      const key = canonicalJson(address);
      const model = models.get(key) ?? connect(address);
      models.set(key, model);
      return model;
    },
    async close() {
      await Promise.all(opened.map((endpoint) => endpoint.close()));
    },
  };
}

async function endpointsAt(address: ModelAddress, onProgress: OnProgress): Promise<Endpoint[]> {
  if ("local" in address) {
    const { localEndpoint } = await import("./local/endpoint.ts");
    return [localEndpoint(address.local, onProgress)];
  }
  const { httpEndpoint } = await import("./http-endpoint.ts");
  return address.baseUrls.map((url) => httpEndpoint(address.name, url));
}

/** Reasoning is no part of a reply. Servers may leave out the opening tag, and a cut loses the closing one. */
function withoutThinking(completion: Completion): Completion {
  const afterThinking = at(completion.message.content.split(/<\/think>/i), -1).trim();
  const content = /^<think>/i.test(afterThinking) ? "" : afterThinking;
  return { ...completion, message: { ...completion.message, content } };
}
