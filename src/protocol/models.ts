import { SetupError } from "../base/errors.ts";
import { findModels, type ModelAddress, type Models } from "../model/address.ts";
import { loadRegistry, type Registry } from "../model/registry.ts";
import type { TeamPlan } from "../teams/team.ts";
import type { JobSettings, SharedSettings } from "./options.ts";

export type ModelSettings = SharedSettings &
  Pick<JobSettings, "reflectionModel" | "reflectionBaseUrl" | "embeddingModel" | "embeddingBaseUrl">;

export interface Cast {
  models: Models<ModelAddress>;
  embedder: ModelAddress;
  /** For the roles that have a model of their own. */
  roleModels: ReadonlyMap<string, ModelAddress>;
  /** The models that the team's agents call. */
  ofTeam: ModelAddress[];
  /** With the embedder only if the user named one. */
  all: ModelAddress[];
  /** Every variable that may hold the key of a model, used or not. */
  keyVariables: string[];
}

export async function castModels(settings: ModelSettings, { roles }: TeamPlan): Promise<Cast> {
  const registry = await loadRegistry(settings.models);
  const { models, embedder, roleModels } = findModels(
    registry,
    {
      task: { name: settings.model, baseUrl: settings.baseUrl },
      reflection: { name: settings.reflectionModel, baseUrl: settings.reflectionBaseUrl },
      judge: { name: settings.judgeModel, baseUrl: settings.judgeBaseUrl },
      embedding: { name: settings.embeddingModel, baseUrl: settings.embeddingBaseUrl },
    },
    new Map(roles.flatMap(({ name, model }) => (model ? [[name, model]] : []))),
    roles.every(({ model }) => model?.name),
  );
  const all = [
    ...Object.values(models),
    ...roleModels.values(),
    ...(settings.embeddingModel ? [embedder] : []),
  ];
  requirePrices(all, settings.maxCost);
  return {
    models,
    embedder,
    roleModels,
    ofTeam: roles.map(({ name }) => roleModels.get(name) ?? models.task),
    all,
    keyVariables: keyVariablesOf(registry),
  };
}

export function keyVariablesOf({ providers, models }: Registry): string[] {
  return [
    "OPENAI_API_KEY",
    ...[...providers.values(), ...models.values()].flatMap(({ key_env }) => key_env ?? []),
  ];
}

export function requirePrices(all: readonly ModelAddress[], maxCost: number | undefined): void {
  const unpriced = all.find(({ price }) => price === undefined);
  if (maxCost !== undefined && unpriced !== undefined) {
    throw new SetupError({
      problem: `--max-cost cannot be kept, since the price of ${unpriced.asTyped} is unknown.`,
      mend: `Give it in a --models file, in dollars for a million tokens: models: { "${unpriced.asTyped}": { price: { input: 1, output: 4 } } }`,
    });
  }
}
