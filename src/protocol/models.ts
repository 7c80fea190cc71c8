import { SetupError } from "../base/errors.ts";
import { findModels, type ModelAddress, type Models } from "../model/address.ts";
import { loadRegistry } from "../model/registry.ts";
import type { TeamPlan } from "../teams/team.ts";
import type { JobSettings, SharedSettings } from "./options.ts";

export type ModelSettings = SharedSettings & Pick<JobSettings, "reflectionModel" | "reflectionBaseUrl">;

export interface Cast {
  models: Models<ModelAddress>;
  /** For the roles that have a model of their own. */
  roleModels: ReadonlyMap<string, ModelAddress>;
  /** The models that the team's agents call. */
  ofTeam: ModelAddress[];
  all: ModelAddress[];
}

export async function castModels(settings: ModelSettings, { roles }: TeamPlan): Promise<Cast> {
  const { models, roleModels } = findModels(
    await loadRegistry(settings.models),
    {
      task: { name: settings.model, baseUrl: settings.baseUrl },
      reflection: { name: settings.reflectionModel, baseUrl: settings.reflectionBaseUrl },
      judge: { name: settings.judgeModel, baseUrl: settings.judgeBaseUrl },
    },
    new Map(roles.flatMap(({ name, model }) => (model ? [[name, model]] : []))),
    roles.every(({ model }) => model?.name),
  );
  const all = [...Object.values(models), ...roleModels.values()];
  const unpriced = all.find(({ price }) => price === undefined);
  if (settings.maxCost !== undefined && unpriced !== undefined) {
    throw new SetupError({
      problem: `--max-cost cannot be kept, since the price of ${unpriced.asTyped} is unknown.`,
      mend: `Give it in a --models file, in dollars for a million tokens: models: { "${unpriced.asTyped}": { price: { input: 1, output: 4 } } }`,
    });
  }
  return { models, roleModels, ofTeam: roles.map(({ name }) => roleModels.get(name) ?? models.task), all };
}
