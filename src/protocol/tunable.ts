import { SetupError } from "../base/errors.ts";
import type { Cell } from "../rollout/cell.ts";
import { maskableAgents } from "../teams/agents.ts";
import { type Bundle, bundleFault } from "../teams/bundle.ts";
import { maskFault } from "../teams/mask.ts";
import type { TeamPlan } from "../teams/team.ts";

// An optimizer's bundles hold no frozen role, so no method has to know of them, and none can edit one.

export function tunableRoles({ roles }: TeamPlan): string[] {
  return roles.flatMap(({ name, frozen }) => (frozen ? [] : name));
}

export function requireTunableRole(team: TeamPlan): void {
  if (tunableRoles(team).length > 0) return;
  throw new SetupError({
    problem: "Every role of the team is frozen, so there is nothing to tune.",
    mend: "Unfreeze one, or score the team with teamtune run.",
  });
}

export function searchSeed({ team, seedBundle }: Cell): Bundle {
  const tunable = tunableRoles(team);
  const roles = Object.entries(seedBundle.roles).filter(([role]) => tunable.includes(role));
  return structuredClone({ ...seedBundle, roles: Object.fromEntries(roles) });
}

/** Why the team cannot run an optimizer's bundle, if it cannot. */
export function searchFault({ team }: Cell, bundle: Bundle): string | undefined {
  const frozen = team.roles.find(({ name, frozen }) => frozen && Object.hasOwn(bundle?.roles ?? {}, name));
  if (frozen) return `the role ${frozen.name} is frozen`;
  const maskable = maskableAgents(team).map(({ name }) => name);
  return bundleFault(bundle, tunableRoles(team)) ?? maskFault(bundle, maskable);
}

export function withFrozenRoles({ team, seedBundle }: Cell, bundle: Bundle): Bundle {
  const tunable = tunableRoles(team);
  if (tunable.length === team.roles.length) return bundle;
  const demos = bundle.demos.flatMap((demo) =>
    tunable.filter((role) => (demo.role ?? role) === role).map((role) => ({ ...demo, role })),
  );
  return { ...bundle, roles: { ...seedBundle.roles, ...bundle.roles }, demos };
}
