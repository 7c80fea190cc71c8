import { statSync } from "node:fs";
import { canonicalJson, digest } from "../base/digest.ts";
import { at } from "../base/lists.ts";
import { memoized, once } from "../base/once.ts";
import type { OnProgress } from "../base/progress.ts";
import { together } from "../base/waves.ts";
import { type ModelAddress, placeOf } from "./address.ts";
import type { CostCap } from "./cost-cap.ts";
import { chatEndpointAt, embeddingEndpointAt, type Reach } from "./endpoints.ts";
import { RefusedError } from "./errors.ts";
import type { Pool } from "./pool.ts";
import { persist } from "./retry.ts";
import { lowerCap } from "./tokens.ts";
import type { ChatRequest, Completion, Embedding, Endpoint, EndpointFacts, Receipt } from "./types.ts";
import { type Usage, usageOf } from "./usage.ts";

export interface Model {
  /** Checks that the model can be reached, downloading it if need be. Spends nothing. */
  open(): Promise<EndpointFacts>;
  contextWindow(): Promise<number | undefined>;
  /** Throws RefusedError for this request's own fault, PausedError for an outage, else SetupError. */
  complete(request: ChatRequest, signal?: AbortSignal): Promise<Completion & { usage: Usage }>;
}

export interface Embedder extends Pick<Model, "open"> {
  /** Throws PausedError for an outage, else SetupError. */
  embed(text: string): Promise<Embedding & { usage: Usage }>;
}

/** Sends a request from another machine, with that machine's key. */
export type Courier = (request: ChatRequest) => Promise<Completion>;

export interface ClientOptions {
  pool: Pool;
  retries: number;
  timeoutMs: number;
  costCap?: CostCap;
  signal: AbortSignal;
  onProgress: OnProgress;
  /** Told of each reply that did not come from the cache. */
  onPaid(model: string, usage: Usage): void;
  /** Told again of those among them that only tried a model, and went to no caller. */
  onSideCall?(model: string, usage: Usage): void;
  /** Told of each notice on a reply, cached or not. */
  onNotice(text: string): void;
}

export interface Client {
  pool: Pool;
  model(address: ModelAddress): Model;
  embedder(address: ModelAddress): Embedder;
  /** A model's `complete` for a rollout that runs elsewhere. The cache, the limit, the cap and the bill stay here. */
  relay(address: ModelAddress, request: ChatRequest, courier: Courier): ReturnType<Model["complete"]>;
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
  const { pool, retries, costCap, signal } = options;
  const { cache, limit } = pool;
  const needed = new Set<Provable>();
  const opened: Pick<Endpoint, "close">[] = [];

  /** What every kind of model shares: limits, retries, the cache and the bill. */
  function connect<Request, Reply extends Receipt>(
    address: ModelAddress,
    endpointAt: (address: ModelAddress, reach: Reach) => Promise<Endpoint<Request, Reply>>,
  ) {
    const { name } = address;
    const { price, limit: ownLimit } = pool.laneOf(address);
    const place = placeOf(address).join(", ");
    const stamp = localFileStamp(address);
    const cacheKey = (what: unknown) => digest([name, place, stamp, what]);

    function onSideCall(reply: Receipt): void {
      const usage = usageOf(reply, price);
      options.onPaid(name, usage);
      options.onSideCall?.(name, usage);
      costCap?.add(usage, price);
    }

    const open = once(async () => {
      const reach = () => endpointAt(address, { ...options, onSideCall });
      const isEmbedded = "local" in address;
      const endpoint = await (isEmbedded ? pool.embedded(cacheKey(endpointAt.name), reach) : reach());
      if (!isEmbedded) opened.push(endpoint);
      // A mistyped URL should be told at once, so it gets no long back-off.
      const facts = await persist({ place, retries: 1, signal }, (own) => endpoint.open(own));
      cache.set(cacheKey("facts"), facts);
      return { endpoint, facts };
    });

    async function send(request: Request, stop?: AbortSignal): Promise<Reply> {
      const { endpoint } = await open();
      const attempt = (own: AbortSignal) => {
        own.throwIfAborted();
        return endpoint.complete(request, own);
      };
      const effort = { place, retries, signal: stop ? AbortSignal.any([signal, stop]) : signal };
      return billed(await persist(effort, (own) => ownLimit(() => limit(attempt, own))));
    }

    function billed(reply: Reply): Reply {
      options.onPaid(name, usageOf(reply, price));
      return reply;
    }

    /** From the cache, or else bought once every model that will be needed is proven. A call from here proves `self`. */
    async function obtain(self: Provable | undefined, request: unknown, buy: () => Promise<Reply>) {
      signal.throwIfAborted();
      const reply = await pool.replyTo(cacheKey(request), async () => {
        const others = [...needed].filter((other) => other !== self);
        await together<unknown>([...(self ? [open()] : []), ...others.map((other) => other.prove())]);
        const bought = await buy();
        if (self) needed.delete(self);
        return bought;
      });
      for (const notice of reply.notices ?? []) options.onNotice(notice);
      return { ...reply, usage: usageOf(reply, price) };
    }

    return {
      send,
      sendBy: (courier: () => Promise<Reply>) => ownLimit(() => limit(courier)).then(billed),
      obtain,
      facts: async () => (await open()).facts,
      knownFacts: () => cache.get<EndpointFacts>(cacheKey("facts")),
      capped: costCap && price && price.input + price.output > 0 ? { costCap, price } : undefined,
    };
  }

  const chat = memoized((address: ModelAddress) => {
    const { send, sendBy, obtain, facts, knownFacts, capped } = connect(address, chatEndpointAt);
    const buy = (request: ChatRequest, send: Courier) =>
      capped ? capped.costCap.spend({ request, price: capped.price, send }) : send(request);

    function complete(proven: Provable | undefined, asked: ChatRequest, send: Courier) {
      const request = { ...asked, maxTokens: lowerCap(asked.maxTokens, address.maxOutputTokens) };
      return obtain(proven, request, () =>
        asked.raw ? buy(request, send) : buy(request, send).then(withoutThinking),
      );
    }

    const self: Model & Provable = {
      open: facts,
      contextWindow: async () => address.contextWindow ?? (knownFacts() ?? (await facts())).contextWindow,

      /** A model that its endpoint does not list may be mistyped, and only a call can tell. */
      prove: once(async () => {
        if (!(await facts()).unlisted) return;
        await buy(PROBE, send).then(
          (reply) => options.onSideCall?.(address.name, usageOf(reply, address.price)),
          (error) => (error instanceof RefusedError ? undefined : Promise.reject(error)),
        );
      }),

      complete: (asked, stop) => complete(self, asked, (request) => send(request, stop)),
    };
    const relay = (asked: ChatRequest, courier: Courier) =>
      complete(undefined, asked, (request) => sendBy(() => courier(request)));
    return { self, relay };
  }, canonicalJson);

  const embedder = memoized((address: ModelAddress) => {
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
  }, canonicalJson);

  return {
    pool,
    model: (address) => chat(address).self,
    embedder,
    relay: (address, request, courier) => chat(address).relay(request, courier),
    willNeed: (address) => void needed.add(chat(address).self),
    willEmbed: (address) => void needed.add(embedder(address)),
    async close() {
      await Promise.all(opened.map((endpoint) => endpoint.close()));
    },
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
