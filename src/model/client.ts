import { statSync } from "node:fs";
import pLimit from "p-limit";
import { canonicalJson, digest } from "../base/digest.ts";
import { at } from "../base/lists.ts";
import type { OnProgress } from "../base/progress.ts";
import { together } from "../base/waves.ts";
import { adaptiveLimit } from "./adaptive-limit.ts";
import { type ModelAddress, placeOf } from "./address.ts";
import { balanced } from "./balancer.ts";
import type { Cache } from "./cache.ts";
import type { CostCap } from "./cost-cap.ts";
import { RefusedError } from "./errors.ts";
import { persist } from "./retry.ts";
import type { ChatRequest, Completion, Endpoint, EndpointFacts } from "./types.ts";
import { type Usage, usageOf } from "./usage.ts";

export interface Model {
  /** Checks that the model can be reached, downloading it if need be. Spends nothing. */
  open(): Promise<EndpointFacts>;
  contextWindow(): Promise<number | undefined>;
  /** Throws RefusedError for this request's own fault, PausedError for an outage, else SetupError. */
  complete(request: ChatRequest): Promise<Completion & { usage: Usage }>;
}

export interface ClientOptions {
  concurrency: number;
  retries: number;
  timeoutMs: number;
  cache: Cache;
  costCap?: CostCap;
  signal: AbortSignal;
  onProgress: OnProgress;
  /** Told of each reply that did not come from the cache. */
  onPaid(model: string, usage: Usage): void;
  /** Told of each notice on a reply, cached or not. */
  onNotice(text: string): void;
}

export interface Client {
  model(address: ModelAddress): Model;
  /** Names a model that will be needed later. It is tried before the first call that costs anything. */
  willNeed(address: ModelAddress): void;
  close(): Promise<void>;
}

const PROBE: ChatRequest = {
  messages: [{ role: "user", content: "Say OK." }],
  seed: 0,
  temperature: 1,
  maxTokens: 16,
};

/** The one way to reach a model. It touches no endpoint until the cache misses. */
export function createClient(options: ClientOptions): Client {
  const { concurrency, retries, cache, costCap, signal } = options;
  const limit = pLimit(concurrency);
  const models = new Map<string, Model & { prove(): Promise<void> }>();
  const needed = new Set<{ prove(): Promise<void> }>();
  const opened: Endpoint[] = [];

  function connect(address: ModelAddress) {
    const place = placeOf(address).join(", ");
    const stamp = localFileStamp(address);
    const cacheKey = (what: unknown) => digest([address.name, place, stamp, what]);
    const ownLimit = adaptiveLimit(Math.min(concurrency, address.maxConcurrency ?? concurrency));

    const start = once(async () => {
      const endpoint = await endpointAt(address, options);
      opened.push(endpoint);
      // A mistyped URL should be told at once, so it gets no long back-off.
      const facts = await persist({ place, retries: 1, signal }, (own) => endpoint.open(own));
      cache.set(cacheKey("facts"), facts);
      return { endpoint, facts };
    });

    async function send(request: ChatRequest): Promise<Completion> {
      const { endpoint } = await start();
      const attempt = (own: AbortSignal) => {
        own.throwIfAborted();
        return endpoint.complete(request, own);
      };
      const completion = await persist({ place, retries, signal }, (own) =>
        ownLimit(() => limit(attempt, own)),
      );
      options.onPaid(address.name, usageOf(completion, address.price));
      return completion;
    }

    function buy(request: ChatRequest): Promise<Completion> {
      const { price } = address;
      const costsMoney = price && price.input + price.output > 0;
      return costCap && costsMoney ? costCap.spend({ request, price, send }) : send(request);
    }

    const model = {
      open: async () => (await start()).facts,
      contextWindow: async () =>
        address.contextWindow ??
        (cache.get<EndpointFacts>(cacheKey("facts")) ?? (await start()).facts).contextWindow,

      /** A model that its endpoint does not list may be mistyped, and only a call can tell. */
      prove: once(async () => {
        if (!(await start()).facts.unlisted) return;
        await buy(PROBE).catch((error) =>
          error instanceof RefusedError ? undefined : Promise.reject(error),
        );
      }),

      async complete(asked: ChatRequest) {
        signal.throwIfAborted();
        const caps = [asked.maxTokens, address.maxOutputTokens].filter((cap) => cap !== undefined);
        const request = { ...asked, maxTokens: caps.length > 0 ? Math.min(...caps) : undefined };
        const key = cacheKey(request);
        let completion = cache.get<Completion>(key);
        if (!completion) {
          await together<unknown>([
            start(),
            ...[...needed].filter((other) => other !== model).map((other) => other.prove()),
          ]);
          completion = withoutThinking(await buy(request));
          cache.set(key, completion);
          needed.delete(model);
        }
        for (const notice of completion.notices ?? []) options.onNotice(notice);
        return { ...completion, usage: usageOf(completion, address.price) };
      },
    };
    return model;
  }

  function model(address: ModelAddress) {
    const key = canonicalJson(address);
    const found = models.get(key) ?? connect(address);
    models.set(key, found);
    return found;
  }

  return {
    model,
    willNeed: (address) => void needed.add(model(address)),
    async close() {
      await Promise.all(opened.map((endpoint) => endpoint.close()));
    },
  };
}

function once<T>(make: () => T): () => T {
  let made: { value: T } | undefined;
  return () => {
    made ??= { value: make() };
    return made.value;
  };
}

async function endpointAt(
  address: ModelAddress,
  { onProgress, onPaid, costCap, timeoutMs }: ClientOptions,
): Promise<Endpoint> {
  if ("local" in address) {
    const { localEndpoint } = await import("./local/endpoint.ts");
    return localEndpoint(address.local, onProgress);
  }
  const { httpEndpoint } = await import("./http/endpoint.ts");
  const onSideCall = (completion: Completion) => {
    const usage = usageOf(completion, address.price);
    onPaid(address.name, usage);
    costCap?.add(usage, address.price);
  };
  const endpoints = new Map(
    address.targets.map((target) => [target.baseUrl, httpEndpoint({ ...target, timeoutMs }, onSideCall)]),
  );
  return balanced(endpoints, (text) => onProgress({ kind: "notice", text }));
}

/** New weights saved over the old ones must not get the old ones' replies. */
function localFileStamp(address: ModelAddress): number | undefined {
  return "local" in address ? statSync(address.local, { throwIfNoEntry: false })?.mtimeMs : undefined;
}

/** Reasoning is no part of a reply. Servers may leave out the opening tag, and a cut loses the closing one. */
function withoutThinking(completion: Completion): Completion {
  const afterThinking = at(completion.message.content.split(/<\/think>/i), -1).trim();
  const content = /^<think>/i.test(afterThinking) ? "" : afterThinking;
  return { ...completion, message: { ...completion.message, content } };
}
