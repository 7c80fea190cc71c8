import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { messageOf } from "./base/errors.ts";
import { occurrenceCounter } from "./base/lists.ts";
import { wave } from "./base/waves.ts";

// teamtune/model-hub: how an external task's TypeScript calls a model. python/lib/model_hub is its twin.

const USUAL = { maxTokens: 1024, temperature: 0.75 };
const USUAL_CONCURRENCY = 256;

/** A call failed. A failure never comes back as text. */
export class ProviderError extends Error {
  override readonly name = "ProviderError";
}

export class ModelNotFound extends Error {
  override readonly name = "ModelNotFound";
}

export type Prompt = string | readonly { role: string; content: string }[];

export interface Sampling {
  maxTokens?: number;
  temperature?: number;
  topP?: number;
  /** Without one, each repeat of a request gets a seed of its own. */
  seed?: number;
  /** More fields of the request, under their names in the chat API. */
  extra?: Record<string, unknown>;
}

interface Batching extends Sampling {
  concurrency?: number;
  /** Complete each text, as `complete` does. */
  raw?: boolean;
}

export interface Client {
  /** Null where the model gave no text. */
  generate(prompt: Prompt, overrides?: Sampling): Promise<string | null>;
  /** Goes on from a text, with no chat template. */
  complete(prompt: string, overrides?: Sampling): Promise<string | null>;
  /** Keeps the order of the prompts. With `returnExceptions`, a failure stands in its result's place. */
  generateBatch(
    prompts: readonly Prompt[],
    options?: Batching & { returnExceptions?: false },
  ): Promise<(string | null)[]>;
  generateBatch(
    prompts: readonly Prompt[],
    options: Batching & { returnExceptions: boolean },
  ): Promise<(string | null | Error)[]>;
}

interface Reply {
  choices?: { text?: string; message?: { content: string | null } }[];
  error?: { message: string };
  fault?: string;
  message?: string;
}

/** `name` is a canonical name, such as the adapter's $MODEL. Any other is refused at the first call. */
export function getClient(name: string, settings: Sampling = {}): Client {
  let lookup: Promise<Reply> | undefined;

  async function ask(path: string, content: object, overrides: Sampling = {}): Promise<string | null> {
    lookup ??= exchange(`/registry?${new URLSearchParams({ name })}`);
    const { fault, message } = await lookup;
    if (fault) throw new ModelNotFound(message);
    const [{ text, message: reply } = {}] =
      (
        await exchange(path, {
          ...settings.extra,
          ...overrides.extra,
          max_tokens: overrides.maxTokens ?? settings.maxTokens ?? USUAL.maxTokens,
          temperature: overrides.temperature ?? settings.temperature ?? USUAL.temperature,
          top_p: overrides.topP ?? settings.topP,
          seed: overrides.seed ?? settings.seed,
          ...{ model: name, stream: false, ...content },
        })
      ).choices ?? [];
    return text || reply?.content || null;
  }

  const generate: Client["generate"] = (prompt, overrides) =>
    ask(
      "/chat/completions",
      { messages: typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt },
      overrides,
    );
  const complete = (prompt: Prompt, overrides?: Sampling) => ask("/completions", { prompt }, overrides);

  function generateBatch(
    prompts: readonly Prompt[],
    options: Batching & { returnExceptions?: boolean } = {},
  ) {
    const concurrency =
      options.concurrency || Number(process.env.CREATIVITYPRISM_MODEL_CONCURRENCY) || USUAL_CONCURRENCY;
    const earlierCopies = occurrenceCounter();
    return wave(prompts, concurrency, (prompt) =>
      (options.raw ? complete : generate)(prompt, {
        ...options,
        extra: { ...options.extra, teamtune_copy: earlierCopies(JSON.stringify(prompt)) || undefined },
      }).catch((error) =>
        options.returnExceptions && error instanceof ProviderError ? error : Promise.reject(error),
      ),
    );
  }

  return { generate, complete, generateBatch: generateBatch as Client["generateBatch"] };
}

/** Not `fetch`, which gives up on a reply after five minutes. */
async function exchange(path: string, body?: object): Promise<Reply> {
  const { TEAMTUNE_GATEWAY_URL: url, TEAMTUNE_GATEWAY_KEY: key } = process.env;
  if (!url) throw new ProviderError("Models can be called only while teamtune run runs the task's adapter.");
  let reply: Reply;
  try {
    const asking = request(url + path, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${key}` },
    });
    const [response] = (await once(asking.end(body && JSON.stringify(body)), "response")) as [
      IncomingMessage,
    ];
    reply = (await json(response)) as Reply;
  } catch (cause) {
    throw new ProviderError(`teamtune's gateway did not answer: ${messageOf(cause)}`, { cause });
  }
  if (reply.error) throw new ProviderError(reply.error.message);
  return reply;
}
