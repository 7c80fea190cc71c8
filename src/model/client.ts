import { statSync } from "node:fs";
import pLimit from "p-limit";
import { canonicalJson, digest } from "../base/digest.ts";
import { at } from "../base/lists.ts";
import type { OnProgress } from "../base/progress.ts";
import { together } from "../base/waves.ts";
import { adaptiveLimit } from "./adaptive-limit.ts";
import { type ModelAddress, placeOf } from "./address.ts";
import type { Cache } from "./cache.ts";
import type { CostCap } from "./cost-cap.ts";
import { chatEndpointAt, embeddingEndpointAt, type Reach } from "./endpoints.ts";
import { RefusedError } from "./errors.ts";
import { persist } from "./retry.ts";
import { lowerCap } from "./tokens.ts";
import type { ChatRequest, Completion, Embedding, Endpoint, EndpointFacts, Receipt } from "./types.ts";
import { type Usage, usageOf } from "./usage.ts";

export interface Model {
  /** Checks that the model can be reached, downloading it if need be. Spends nothing. */
  open(): Promise<EndpointFacts>;
  contextWindow(): Promise<number | undefined>;
  /** Throws RefusedError for this request's own fault, PausedError for an outage, else SetupError. */
  complete(request: ChatRequest): Promise<Completion & { usage: Usage }>;
}

export interface Embedder extends Pick<Model, "open"> {
  /** Throws PausedError for an outage, else SetupError. */
  embed(text: string): Promise<Embedding & { usage: Usage }>;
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
  embedder(address: ModelAddress): Embedder;
  /** Names a model that will be needed later. It is tried before the first call that costs anything. */
  willNeed(address: ModelAddress): void;
  /** The same, of an embedder. */
  willEmbed(address: ModelAddress): void;
  close(): Promise<void>;
}

interface Provable {
  prove(): Promise<unknown>;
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
  const needed = new Set<Provable>();
  const opened: Pick<Endpoint, "close">[] = [];

  /** What every kind of model shares: limits, retries, the cache and the bill. */
  function connect<Request, Reply extends Receipt>(
    address: ModelAddress,
    endpointAt: (address: ModelAddress, reach: Reach) => Promise<Endpoint<Request, Reply>>,
  ) {
    const { name, price } = address;
    const place = placeOf(address).join(", ");
    const stamp = localFileStamp(address);
    const cacheKey = (what: unknown) => digest([name, place, stamp, what]);
    const ownLimit = adaptiveLimit(Math.min(concurrency, address.maxConcurrency ?? concurrency));

    function onSideCall(reply: Receipt): void {
      const usage = usageOf(reply, price);
      options.onPaid(name, usage);
      costCap?.add(usage, price);
    }

    const open = once(async () => {
      const endpoint = await endpointAt(address, { ...options, onSideCall });
      opened.push(endpoint);
      // A mistyped URL should be told at once, so it gets no long back-off.
      const facts = await persist({ place, retries: 1, signal }, (own) => endpoint.open(own));
      cache.set(cacheKey("facts"), facts);
      return { endpoint, facts };
    });

    async function send(request: Request): Promise<Reply> {
      const { endpoint } = await open();
      const attempt = (own: AbortSignal) => {
        own.throwIfAborted();
        return endpoint.complete(request, own);
      };
      const reply = await persist({ place, retries, signal }, (own) => ownLimit(() => limit(attempt, own)));
      options.onPaid(name, usageOf(reply, price));
      return reply;
    }

    /** From the cache, or else bought once every other model that will be needed is proven. */
    async function obtain(self: Provable, request: unknown, buy: () => Promise<Reply>) {
      signal.throwIfAborted();
      const key = cacheKey(request);
      let reply = cache.get<Reply>(key);
      if (!reply) {
        const others = [...needed].filter((other) => other !== self);
        await together<unknown>([open(), ...others.map((other) => other.prove())]);
        reply = await buy();
        cache.set(key, reply);
        needed.delete(self);
      }
      for (const notice of reply.notices ?? []) options.onNotice(notice);
      return { ...reply, usage: usageOf(reply, price) };
    }

    return {
      send,
      obtain,
      facts: async () => (await open()).facts,
      knownFacts: () => cache.get<EndpointFacts>(cacheKey("facts")),
      capped: costCap && price && price.input + price.output > 0 ? { costCap, price } : undefined,
    };
  }

  const model = forEachAddress((address) => {
    const { send, obtain, facts, knownFacts, capped } = connect(address, chatEndpointAt);
    const buy = (request: ChatRequest) =>
      capped ? capped.costCap.spend({ request, price: capped.price, send }) : send(request);
    const self: Model & Provable = {
      open: facts,
      contextWindow: async () => address.contextWindow ?? (knownFacts() ?? (await facts())).contextWindow,

      /** A model that its endpoint does not list may be mistyped, and only a call can tell. */
      prove: once(async () => {
        if (!(await facts()).unlisted) return;
        await buy(PROBE).catch((error) =>
          error instanceof RefusedError ? undefined : Promise.reject(error),
        );
      }),

      complete(asked) {
        const request = { ...asked, maxTokens: lowerCap(asked.maxTokens, address.maxOutputTokens) };
        return obtain(self, request, () => (asked.raw ? buy(request) : buy(request).then(withoutThinking)));
      },
    };
    return self;
  });

  const embedder = forEachAddress((address) => {
    const { send, obtain, facts, capped } = connect(address, embeddingEndpointAt);
    const buy = (text: string) =>
      capped ? capped.costCap.spendOnInput(text, capped.price, () => send(text)) : send(text);
    const self: Embedder & Provable = {
      open: facts,
      /** No list tells which of a server's models can embed. */
      prove: once(() => buy("OK")),
      embed: (text) => obtain(self, { embed: text }, () => buy(text)),
    };
    return self;
  });

  return {
    model,
    embedder,
    willNeed: (address) => void needed.add(model(address)),
    willEmbed: (address) => void needed.add(embedder(address)),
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

function forEachAddress<T>(make: (address: ModelAddress) => T): (address: ModelAddress) => T {
  const made = new Map<string, T>();
  return (address) => {
    const key = canonicalJson(address);
    const found = made.get(key) ?? make(address);
    made.set(key, found);
    return found;
  };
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
