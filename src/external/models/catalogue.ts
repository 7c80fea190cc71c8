import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { SetupError } from "../../base/errors.ts";
import { word } from "../../base/fields.ts";
import { fold, quote } from "../../base/text.ts";
import { readYaml } from "../../base/yaml-file.ts";
import { KeyVariable } from "../../model/registry.ts";

// Canonical model names, in the format of CreativityPrism's registry/models.yaml.

const PROVIDERS = [
  "openai",
  "anthropic",
  "google",
  "deepseek",
  "openai_compat",
  "vllm",
  "huggingface",
] as const;

const Entry = z
  .object({
    type: z.enum(["api", "open"]).default("api"),
    provider: z.enum(PROVIDERS).nullish(),
    hf_id: z.string().nullish(),
    api_model_id: z.string().nullish(),
    base_url: z.string().nullish(),
    api_key_env: KeyVariable.nullish(),
    serving: z.unknown().optional(),
    aliases: z.record(z.string(), word()).nullish(),
  })
  .transform(({ provider, aliases, ...entry }) => {
    const named = provider ?? (entry.type === "open" ? "vllm" : "openai");
    return { ...entry, provider: named === "huggingface" ? "vllm" : named, aliases: aliases ?? {} } as const;
  });

const CatalogueFile = z.object({ models: z.record(z.string(), Entry.nullable()).nullish() });

export type CatalogueEntry = z.output<typeof Entry>;
export type Catalogue = ReadonlyMap<string, CatalogueEntry>;

/** Adapters that were written for the contract are tried with these two. */
export const GATE_MODELS = { model: "Qwen2.5-7B", judge: "GPT4.1-mini" };

const SHIPPED = {
  [GATE_MODELS.model]: {
    type: "open",
    hf_id: "Qwen/Qwen2.5-7B-Instruct",
    aliases: { all: "qwen_7b_instruct" },
  },
  [GATE_MODELS.judge]: { aliases: { all: "gpt-4.1-mini", api_call: "gpt-4.1-mini-2025-04-14" } },
};

/** The shipped names, then those under each root. A later entry replaces an earlier one. */
export async function readCatalogue(roots: readonly string[]): Promise<Catalogue> {
  const files = roots
    .map((root) => resolve(join(root, "registry", "models.yaml")))
    .filter((file) => existsSync(file));
  const read = await Promise.all(files.map((file) => readYaml(file, CatalogueFile)));
  const all = [CatalogueFile.parse({ models: SHIPPED }), ...read].flatMap(({ models }) =>
    Object.entries(models ?? {}),
  );
  return new Map(all.map(([name, entry]) => [name, entry ?? Entry.parse({})]));
}

/** What the provider calls the model. With a bundle, an API model needs some id of its own. */
export function modelIdOf(name: string, entry: CatalogueEntry, bundle?: string): string {
  const { type, hf_id, api_model_id, aliases } = entry;
  if (type === "open") return hf_id ?? name;
  const id = api_model_id ?? aliases.api_call;
  if (bundle === undefined) return id ?? name;
  return Object.hasOwn(aliases, bundle) || id === undefined ? aliasOf(name, entry, bundle) : id;
}

export function aliasOf(name: string, entry: CatalogueEntry | undefined, key: string): string {
  const alias = entry && Object.hasOwn(entry.aliases, key) ? entry.aliases[key] : undefined;
  if (alias !== undefined) return alias;
  throw new SetupError({
    problem: `The model ${quote(name)} has no alias ${quote(key)}.`,
    mend: `Add it to registry/models.yaml, under models.${name}.aliases.`,
  });
}

/** The canonical name that an alias or another letter case stands for. */
export function meantBy(catalogue: Catalogue, name: string): string | undefined {
  return [...catalogue].find(([canonical, { aliases }]) =>
    [canonical, ...Object.values(aliases)].some((spelling) => fold(spelling) === fold(name)),
  )?.[0];
}
