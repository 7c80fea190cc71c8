import { SetupError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { ModelEntry, Registry } from "./registry.ts";
import type { HttpTarget } from "./types.ts";

export interface Target extends Omit<HttpTarget, "timeoutMs"> {
  /** Nothing names a key for this URL, so by custom it gets OPENAI_API_KEY. */
  borrowsKey: boolean;
}

/** Gives each URL the one key that belongs to it: a key is tied to an origin, never to a model's name. */
export function targetsAt(
  urls: string | string[],
  model: ModelEntry & { id: string },
  { providers }: Registry,
): Target[] {
  return urlsIn(urls).map((baseUrl) => {
    const isAt = (home: string | string[] | undefined) =>
      home !== undefined && urlsIn(home).some((url) => new URL(url).origin === new URL(baseUrl).origin);
    const named = providers.get(model.provider ?? "");
    const [name, owner] = isAt(named?.url)
      ? [model.provider, named]
      : ([...providers].find(([, { url }]) => isAt(url)) ?? []);
    const target = { id: model.id, baseUrl, api: model.api, provider: name ?? model.provider };

    const registered = isAt(model.url ?? named?.url);
    // An entry that names a key but no place is used wherever the user sends it.
    const ownKey = registered || (model.url ?? named) === undefined ? model.key_env : undefined;
    const keyVariable = ownKey ?? owner?.key_env;
    const isBareId = model.url === undefined && (model.provider ?? "openai") === "openai";
    if (registered || keyVariable || !isBareId) return { ...target, keyVariable, borrowsKey: false };
    return { ...target, keyVariable: "OPENAI_API_KEY", borrowsKey: true };
  });
}

function urlsIn(urls: string | string[]): string[] {
  return [urls].flat().flatMap((list) => list.split(",").map((url) => checkedUrl(url.trim())));
}

function checkedUrl(text: string): string {
  const url = URL.parse(text);
  if (url?.username || url?.password || url?.search) {
    throw new SetupError({
      problem: `The base URL for ${url.host} holds a password or a query, which could end up in a log.`,
      mend: "Take it out, and put the key in a variable.",
    });
  }
  if (url?.protocol === "http:" || url?.protocol === "https:")
    return text.replace(/\/(chat\/completions\/?)?$/, "");
  throw new SetupError({
    problem: `${quote(text)} is not a URL.`,
    mend: "Write it in full, as in http://localhost:8000/v1.",
  });
}
