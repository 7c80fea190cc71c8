import { SetupError } from "../base/errors.ts";
import { at } from "../base/lists.ts";
import { quote } from "../base/text.ts";
import type { ModelEntry, Price, Registry } from "./registry.ts";
import { type Target, targetsAt } from "./targets.ts";

export const LOCAL_PREFIX = "local:";
export const EMBEDDED_MODEL = `${LOCAL_PREFIX}HuggingFaceTB/SmolLM2-360M-Instruct`;
const USUAL_EMBEDDER = `${LOCAL_PREFIX}Xenova/all-MiniLM-L6-v2`;

/** A model, where it is served, and what it costs. It names keys but holds none. */
export type ModelAddress = {
  name: string;
  /** Its key in a registry. */
  asTyped: string;
  price?: Price;
  contextWindow?: number;
  maxOutputTokens?: number;
  maxConcurrency?: number;
} & ({ local: string } | { targets: Target[] });

export interface ModelChoice {
  name?: string;
  baseUrl?: string;
}

export type Models<T> = Record<"task" | "reflection" | "judge", T>;

/** The reflection model, the judge and a role's own model take from the task model whatever they do not set themselves. */
export function findModels(
  registry: Registry,
  { task, reflection, judge, embedding = {} }: Models<ModelChoice> & { embedding?: ModelChoice },
  ofRoles: ReadonlyMap<string, ModelChoice> = new Map(),
  everyRole = false,
): { models: Models<ModelAddress>; embedder: ModelAddress; roleModels: Map<string, ModelAddress> } {
  // Where every role names its model, the first stands in for the task's, and --base-url is for those with no place.
  const standsAlone = task.name === undefined && everyRole;
  const alone = ({ name = "", baseUrl }: ModelChoice) =>
    addressOf(registry, name, baseUrl ?? (isPlacedByName(registry, name) ? undefined : task.baseUrl));
  if (!standsAlone) requireModelFor(task.name, task.baseUrl);
  const main = standsAlone
    ? alone(at([...ofRoles.values()], 0))
    : addressOf(registry, task.name ?? EMBEDDED_MODEL, task.baseUrl);
  const taskName = main.asTyped;
  const helper = ({ name = taskName, baseUrl }: ModelChoice) =>
    name === taskName && baseUrl === undefined ? main : addressOf(registry, name, baseUrl, main);
  const found = { task: main, reflection: helper(reflection), judge: helper(judge) };
  const roleModels = new Map(
    [...ofRoles].map(([role, choice]) => [role, standsAlone ? alone(choice) : helper(choice)]),
  );
  requireModelFor(embedding.name, embedding.baseUrl, "--embedding-");
  const embedder = addressOf(registry, embedding.name ?? USUAL_EMBEDDER, embedding.baseUrl, main);

  keepOpenAisKey([...Object.values(found), embedder, ...roleModels.values()]);
  return { models: found, embedder, roleModels };
}

/** Where OpenAI itself is called, OPENAI_API_KEY is OpenAI's, and no other server may borrow it. */
export function keepOpenAisKey(addresses: readonly ModelAddress[]): void {
  const targets = addresses.flatMap(targetsOf);
  if (targets.some(({ provider, borrowsKey }) => provider === "openai" && !borrowsKey)) lendNoKey(targets);
}

export function lendNoKey(targets: readonly Target[]): void {
  for (const target of targets) if (target.borrowsKey) target.keyVariable = undefined;
}

export function targetsOf(address: ModelAddress): Target[] {
  return "targets" in address ? address.targets : [];
}

/** A model that stands apart from any task, so the task model's variables do not place it. */
export function findLoneModel(registry: Registry, { name, baseUrl }: ModelChoice): ModelAddress {
  requireModelFor(name, baseUrl);
  const { TASK_ENDPOINTS: _, VLLM_BASE_URL: __, ...env } = process.env;
  return addressOf(registry, name ?? EMBEDDED_MODEL, baseUrl, undefined, env);
}

/** Whether the name alone says where the model is. */
export function isPlacedByName(registry: Registry, name: string): boolean {
  const { id, url, provider } = entryFor(registry, name);
  return (url ?? provider) !== undefined || id.startsWith(LOCAL_PREFIX);
}

export function requireModelFor(name: string | undefined, baseUrl: string | undefined, prefix = "--"): void {
  if (name !== undefined || baseUrl === undefined) return;
  throw new SetupError({
    problem: `${prefix}base-url is given, but no model.`,
    mend: `Add ${prefix}model with the name that the endpoint serves.`,
  });
}

/** What tells one served model from another. A list of URLs counts as one place. */
export function placeOf(address: ModelAddress): string[] {
  return "targets" in address ? address.targets.map(({ baseUrl }) => baseUrl).sort() : [address.name];
}

export function addressOf(
  registry: Registry,
  name: string,
  baseUrl: string | undefined,
  beside?: ModelAddress,
  env = process.env,
): ModelAddress {
  const entry = entryFor(registry, name);
  const { id, api } = entry;
  const known = {
    name: id,
    asTyped: name,
    price: entry.price,
    contextWindow: entry.context_window,
    maxOutputTokens: entry.max_output_tokens,
    maxConcurrency: entry.max_concurrency,
  };
  if (id.startsWith(LOCAL_PREFIX)) {
    if (baseUrl === undefined)
      return { ...known, price: { input: 0, output: 0 }, local: id.slice(LOCAL_PREFIX.length) };
    throw new SetupError({
      problem: `${name} runs in this process, so it has no URL.`,
      mend: "Name the model that the endpoint serves, or leave the URL out.",
    });
  }

  const given = baseUrl ?? entry.url ?? registry.providers.get(entry.provider ?? "")?.url;
  const neighbours = beside ? targetsOf(beside) : [];
  // A helper of the task model's own provider follows it through a proxy.
  const follows =
    (baseUrl ?? entry.url) === undefined &&
    neighbours.every(({ provider }) => provider === (entry.provider ?? provider));
  if (neighbours.length > 0 && follows) {
    const ownKey =
      entry.key_env && entry.provider === undefined ? { keyVariable: entry.key_env, borrowsKey: false } : {};
    return { ...known, targets: neighbours.map((target) => ({ ...target, id, api, ...ownKey })) };
  }
  const { TASK_ENDPOINTS, VLLM_BASE_URL, OPENAI_BASE_URL, OPENAI_API_KEY } = env;
  const openAi = OPENAI_API_KEY && registry.providers.get("openai")?.url;
  const urls = given ?? (TASK_ENDPOINTS || VLLM_BASE_URL || OPENAI_BASE_URL || openAi);
  if (urls) return { ...known, targets: targetsAt(urls, entry, registry) };
  throw new SetupError({
    problem: `No endpoint is set for the model ${quote(name)}.`,
    mend: `Add --base-url, or write it as <provider>:<id> with one of: ${[...registry.providers.keys(), "local"].join(", ")}.`,
  });
}

/** A registry name, `provider:id`, or any other id. */
export function entryFor({ models, providers }: Registry, name: string): ModelEntry & { id: string } {
  const [, provider = "", id = ""] = /^([^:]+):(.+)$/.exec(name) ?? [];
  const spelled = providers.has(provider) ? { provider, id } : { id: name };
  return { ...spelled, ...models.get(name) };
}
