import { digest, seedFromDigest } from "../../base/digest.ts";
import { PausedError, SetupError } from "../../base/errors.ts";
import { occurrenceCounter } from "../../base/lists.ts";
import type { Notify } from "../../base/progress.ts";
import type { ModelAddress } from "../../model/address.ts";
import type { Client } from "../../model/client.ts";
import { RefusedError, TransientError } from "../../model/errors.ts";
import { type Answer, type Asked, cutAt } from "../../model/gateway/dialect.ts";
import type { Host } from "../../model/gateway/gateway.ts";
import { totalUsage } from "../../model/usage.ts";
import { judgeDecoding } from "../../protocol/decoding.ts";
import { requirePrices } from "../../protocol/models.ts";
import { markerLinesIn } from "../artifacts/markers.ts";
import { asFault } from "../fault.ts";
import type { ModelDirectory } from "./directory.ts";

/** The contract's. */
const USUAL_SEED = 42;
/** The API's, for a client that gives none. */
const USUAL_TEMPERATURE = 1;
/** A task that catches every error would otherwise go through all its rows with the endpoint down. */
const MOST_FAILURES_IN_A_ROW = 10;

interface Setting {
  directory: ModelDirectory;
  client: Client;
  /** The judge, if the run will need it. */
  later?: ModelAddress;
  seed: number;
  maxCost?: number;
  onNotice: Notify;
  /** Called, with the cause, once there is no sense in going on. */
  giveUp(cause: unknown): void;
}

export interface Failure {
  error: unknown;
  atMs: number;
}

/** What an external task meets behind the gateway, for one run of its adapter. */
export class HubHost implements Host {
  /** Lines that a model wrote and that would pass for a marker, were the task to print them. */
  readonly forgedMarkers = new Set<string>();
  usage = totalUsage([]);
  /** By request. The task may catch a failure, and one that it asked again with success no longer counts. */
  readonly #failures = new Map<string, Failure[]>();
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
    const answering = this.#complete(asked, this.#earlierAsks(key));
    const settled = answering
      .then(
        () => {
          this.#failuresInARow = 0;
          this.#failures.get(key)?.pop();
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

  /** Waits for what is still being paid for, and gives the failures that were never made good. */
  async end(): Promise<Failure[]> {
    await Promise.all(this.#open);
    return [...this.#failures.values()].flat();
  }

  async #complete(asked: Asked, repeat: number): Promise<Answer> {
    const { directory, client, later, onNotice } = this.setting;
    const { teamtune_bundle: bundle, ...fields } = asked.fields;
    const name = directory.canonical(asked.model || directory.model);
    const address = directory.address(name, typeof bundle === "string" ? bundle : undefined);
    const fault = directory.missingKey(address) ?? (later && directory.missingKey(later));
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
      seed: asked.seed ?? this.#firstSeed() + repeat,
    });
    this.usage = totalUsage([this.usage, completion.usage]);
    if (completion.finishReason === "length")
      onNotice(`Some replies of ${name} were cut off at the task's max_tokens.`);
    for (const line of markerLinesIn(completion.message.content)) this.forgedMarkers.add(line);
    return { ...completion, message: cutAt(fields.stop, completion.message) };
  }

  #firstSeed(): number {
    const { seed } = this.setting;
    // Halved, so that a repeat's number can be added within 31 bits.
    return seed === 0 ? USUAL_SEED : seedFromDigest(digest(seed)) >> 1;
  }

  #note(key: string, error: unknown): void {
    this.#seen.add(Object(error));
    if (error instanceof RefusedError) {
      this.setting.onNotice(`The model refused some requests (${error.reason}), and the task was told so.`);
      return;
    }
    const failures = this.#failures.get(key) ?? [];
    failures.push({ error, atMs: Date.now() });
    this.#failures.set(key, failures);
    if (++this.#failuresInARow >= MOST_FAILURES_IN_A_ROW) this.setting.giveUp(error);
  }
}

/** An outage may hit one call and spare the next. A wrong key or a spent cap meets them all. */
export function isOutage(error: unknown): boolean {
  return error instanceof PausedError && error.cause instanceof TransientError;
}

export function isExplained(error: unknown): error is SetupError | PausedError {
  return error instanceof SetupError || error instanceof PausedError;
}
