import { digest, seedFromDigest } from "../../base/digest.ts";
import type { SetupError } from "../../base/errors.ts";
import { occurrenceCounter } from "../../base/lists.ts";
import type { Notify } from "../../base/progress.ts";
import type { ModelAddress } from "../../model/address.ts";
import type { Client } from "../../model/client.ts";
import { RefusedError } from "../../model/errors.ts";
import { type Answer, type Asked, cutAt } from "../../model/gateway/dialect.ts";
import type { Host } from "../../model/gateway/gateway.ts";
import { totalUsage } from "../../model/usage.ts";
import { judgeDecoding } from "../../protocol/decoding.ts";
import { requirePrices } from "../../protocol/models.ts";
import { markerLinesIn } from "../artifacts/markers.ts";
import { asFault } from "../fault.ts";
import type { ModelDirectory } from "./directory.ts";
import { type Mishap, Mishaps } from "./mishaps.ts";

/** The contract's. */
const USUAL_SEED = 42;
/** The API's, for a client that gives none. */
const USUAL_TEMPERATURE = 1;
/** A task that catches every error would otherwise go through all its rows with the endpoint down. */
const MOST_FAILURES_IN_A_ROW = 10;
/** Equal prompts of one batch arrive in any order, so `model_hub` numbers them, and each has seeds of its own. */
const SEEDS_PER_COPY = 100_000;
const SEED_COUNT = 2 ** 31 - 1;

interface Setting {
  directory: ModelDirectory;
  client: Client;
  /** The judge, if the run will need it. */
  later?: ModelAddress;
  seed: number;
  maxCost?: number;
  onNotice: Notify;
  /** A reason to make no call at all, if there is one. */
  bar(): SetupError | undefined;
  /** Called, with the cause, once there is no sense in going on. */
  giveUp(cause: unknown): void;
}

/** What an external task meets behind the gateway, for one run of its adapter. */
export class HubHost implements Host {
  /** Lines that a model wrote and that would pass for a marker, were the task to print them. */
  readonly forgedMarkers = new Set<string>();
  usage = totalUsage([]);
  readonly #mishaps = new Mishaps();
  readonly #earlierAsks = occurrenceCounter();
  readonly #open = new Set<Promise<unknown>>();
  readonly #seen = new WeakSet<object>();
  #failuresInARow = 0;

  constructor(private readonly setting: Setting) {
    const { later, directory, client } = setting;
    if (later && !directory.missingKey(later)) client.willNeed(later);
  }

  complete(asked: Asked): Promise<Answer> {
    const key = digest({ ...asked, stream: undefined, streamsUsage: undefined });
    const askedMs = Date.now();
    const repeat =
      this.#earlierAsks(key) + SEEDS_PER_COPY * (Math.trunc(Number(asked.fields.teamtune_copy)) || 0);
    const answering = this.#complete(asked, repeat);
    const settled = answering
      .then(
        ({ message }) => {
          this.#failuresInARow = 0;
          this.#mishaps.answered(key, askedMs);
          if (message.content === "" && !message.tool_calls) this.#mishaps.doubt(key);
        },
        (error) => this.#note(key, error),
      )
      .finally(() => this.#open.delete(settled));
    this.#open.add(settled);
    return answering;
  }

  /** For requests that never became a call. */
  onFailure(error: unknown): void {
    if (!this.#seen.has(Object(error))) this.#note("", error);
  }

  registry({ name, bundle }: Record<string, string | undefined>): object {
    const { directory } = this.setting;
    const { names } = directory;
    if (name === undefined) return { names };
    if (!names.includes(name)) return { fault: "model", message: directory.unknown(name).message };
    try {
      const address = directory.address(name, bundle);
      const {
        type = "api",
        provider = "openai_compat",
        hf_id,
        serving,
        aliases = {},
      } = directory.catalogue.get(name) ?? {};
      return { canonical: name, type, provider, model_id: address.name, hf_id, serving, aliases };
    } catch (error) {
      return { fault: bundle === undefined ? "model" : "alias", message: asFault(error).message };
    }
  }

  /** Waits for what is still being paid for. */
  async end(): Promise<Mishap[]> {
    await Promise.all(this.#open);
    return this.#mishaps.all();
  }

  async #complete(asked: Asked, repeat: number): Promise<Answer> {
    const { directory, client, later, seed, onNotice } = this.setting;
    const { teamtune_bundle: bundle, teamtune_copy: _, ...fields } = asked.fields;
    const name = directory.canonical(asked.model || directory.model);
    const address = directory.address(name, typeof bundle === "string" ? bundle : undefined);
    const fault =
      this.setting.bar() ?? directory.missingKey(address) ?? (later && directory.missingKey(later));
    if (fault) throw fault;
    requirePrices([address], this.setting.maxCost);
    if (address !== directory.address(name))
      onNotice(`For the bundle ${bundle}, ${name} stands for ${address.name}.`);

    const { messages, tools, topP, raw } = asked;
    const completion = await client.model(address).complete({
      ...{ messages, topP, raw, repeat },
      ...(tools.length > 0 && { tools }),
      ...(Object.keys(fields).length > 0 && { fields }),
      temperature: asked.temperature ?? USUAL_TEMPERATURE,
      maxTokens: asked.maxTokens ?? judgeDecoding(address).maxTokens,
      // One seed for every repeat would turn a hundred samples into one.
      seed: asked.seed ?? ((seed === 0 ? USUAL_SEED : seedFromDigest(digest(seed))) + repeat) % SEED_COUNT,
    });
    this.usage = totalUsage([this.usage, completion.usage]);
    if (completion.finishReason === "length")
      onNotice(`Some replies of ${name} were cut off at the task's max_tokens.`);
    for (const line of markerLinesIn(completion.message.content)) this.forgedMarkers.add(line);
    return { ...completion, message: cutAt(fields.stop, completion.message) };
  }

  #note(key: string, error: unknown): void {
    this.#seen.add(Object(error));
    if (error instanceof RefusedError) {
      this.#mishaps.doubt(key);
      return;
    }
    this.#mishaps.failed(key, error);
    if (++this.#failuresInARow >= MOST_FAILURES_IN_A_ROW) this.setting.giveUp(error);
  }
}
