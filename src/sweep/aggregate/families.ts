import { at, groupBy } from "../../base/lists.ts";
import { holm } from "../../stats/holm.ts";
import type { Group } from "./group.ts";
import type { Family } from "./options.ts";

const FAMILY_NAME: Record<Family, (group: Group) => string> = {
  task: ({ cell }) => `${cell.task}|${cell.task_model}`,
  method: ({ cell }) => cell.method,
  none: () => "all",
};

/** Gives each group that has figures its adjusted p-values. */
export function adjustInFamilies(groups: readonly Group[], family: Family): void {
  const withFigures = groups.filter(({ per_seed }) => per_seed);
  for (const [name, members] of groupBy(withFigures, FAMILY_NAME[family])) {
    adjustSeeds(members.filter(({ status }) => status === "complete"));
    // Where every seed fell back nothing was tested, and the test rows had no say in that.
    const tested = members.filter(({ fallbacks, seeds_present }) => fallbacks < seeds_present.length);
    const adjusted = holm(tested.map(({ p_value = 1 }) => p_value));
    for (const group of members) {
      const p_holm = adjusted[tested.indexOf(group)] ?? 1;
      Object.assign(group, { holm_family: name, p_holm, holm_family_size: tested.length });
    }
  }
}

/** As MAS-PromptBench does: one test to a seed, fallbacks included. */
function adjustSeeds(groups: readonly Group[]): void {
  const tests = groups.flatMap((group) =>
    Object.entries(group.per_seed_exact_mcnemar_p ?? {}).map(([seed, p]) => ({ group, seed, p })),
  );
  const adjusted = holm(tests.map(({ p }) => p));
  for (const [index, { group, seed }] of tests.entries()) {
    group.per_seed_mcnemar_p_holm ??= {};
    group.per_seed_mcnemar_p_holm[seed] = at(adjusted, index);
  }
}
