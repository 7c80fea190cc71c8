import { addressOf, LOCAL_PREFIX, lendNoKey, type ModelAddress, targetsOf } from "../../model/address.ts";
import { keyOf } from "../../model/http/key.ts";
import type { ModelEntry, Registry } from "../../model/registry.ts";
import { ExternalFault } from "../fault.ts";
import type { CatalogueEntry } from "./catalogue.ts";
import { firstKey, isRealKey, isVariable, KEY_FIELDS, type KeyFile } from "./key-file.ts";

export const OVERRIDE = "CREATIVITYPRISM_MODEL_BASE_URL";
const DEEPSEEK = "https://api.deepseek.com";

interface Wanted {
  name: string;
  /** For a canonical name. */
  known?: { entry: CatalogueEntry; id: string };
  /** From a flag. */
  url?: string;
  /** The run's model, if this one may follow it to its URL. */
  beside?: ModelAddress;
}

/** Gives a model its place and its key, by the same rules as teamtune's own: a key is tied to an origin. */
export function locate({ name, known, url, beside }: Wanted, ours: Registry, keyFile: KeyFile): ModelAddress {
  const isLocal = (ours.models.get(name)?.id ?? known?.id ?? name).startsWith(LOCAL_PREFIX);
  const override = url === undefined && !isLocal ? process.env[OVERRIDE] || undefined : undefined;
  // A --models file wins field by field, which is how a canonical name gets its price.
  const entry = known && {
    id: known.id,
    ...placeOf(known.entry, { url, override }),
    ...ours.models.get(name),
  };
  const registry = entry ? { ...ours, models: new Map([[name, entry]]) } : ours;
  const address = addressOf(registry, name, url ?? override, beside);
  const targets = targetsOf(address);
  // The variable redirects every model at once, so no provider's key may follow.
  if (override) lendNoKey(targets);
  for (const target of targets) {
    const owner = Object.values(KEY_FIELDS).find((fields) => fields.includes(target.keyVariable ?? "")) ?? [];
    const key = firstKey(keyFile, [...owner, target.id, target.id.toLowerCase()]);
    if (key && target.keyVariable && !target.borrowsKey) target.keyOnFile = () => key;
  }
  return address;
}

/** An entry of the contract as one of our own registry. */
function placeOf(
  { provider, base_url, api_key_env }: CatalogueEntry,
  sent: { url?: string; override?: string },
): ModelEntry {
  const isSent = sent.override ?? sent.url;
  // An open model's own key goes to whichever server the user starts for it.
  if (isSent && api_key_env && !base_url && provider === "vllm") return { key_env: api_key_env };
  if (sent.override) return {};
  const owner = provider === "openai_compat" ? "openai" : provider;
  const variables = [api_key_env ?? [], KEY_FIELDS[owner]?.filter(isVariable) ?? []].flat();
  const key_env = variables.find((variable) => isRealKey(process.env[variable])) ?? variables[0];
  const url =
    base_url || (owner === "openai" && process.env.OPENAI_BASE_URL) || (owner === "deepseek" && DEEPSEEK);
  // Another server that speaks OpenAI's API need not have OpenAI's ways.
  return url ? { key_env, url } : { key_env, provider: owner === "google" ? "gemini" : owner };
}

/** Undefined unless the model is at a hosted provider, and no key for it was found. */
export function missingKey(address: ModelAddress, { providers }: Registry, keyFile: KeyFile) {
  const hosted = [DEEPSEEK, ...[...providers.values()].flatMap(({ url, key_env }) => (key_env ? url : []))];
  const target = targetsOf(address).find((one) => hosted.includes(one.baseUrl) && !keyOf(one));
  if (!target) return undefined;
  const { path, fault = "holds none" } = keyFile;
  return new ExternalFault("missing", {
    problem: `There is no key for ${address.asTyped}: ${target.keyVariable} is not set, and the key file ${path} ${fault}.`,
    mend: "Set the variable.",
  });
}
