import { SetupError } from "../base/errors.ts";
import { fold, quote } from "../base/text.ts";
import type { Place } from "../base/yaml-file.ts";
import type { ModelChoice } from "../model/address.ts";
import { agentsOf } from "./agents.ts";
import type { TeamFile } from "./file/read.ts";
import { rolesFromFile, sectionFor } from "./file/roles.ts";
import { RoleName } from "./file/schema.ts";
import { topologyOf } from "./file/topology.ts";
import type { ReportHints } from "./formats/format.ts";
import type { FormatName } from "./formats/index.ts";
import { resolveTopology, type Topology } from "./topologies/index.ts";
import type { Role } from "./topology.ts";
import { seatsOf } from "./topology.ts";

/** A role with what only a team file can say of it. */
export interface TeamRole extends Role {
  /** Its seed prompt, where that is not composed from its job. */
  prompt?: string;
  promptFile?: string;
  /** No optimizer may edit its prompt. */
  frozen?: boolean;
  model?: ModelChoice;
  /** Where a team file describes it. */
  place?: Place;
}

/** A team before it has prompts. */
export interface TeamPlan {
  topology: Topology;
  size: number;
  /** In working order, which optimizers depend on. */
  roles: TeamRole[];
  rounds: number;
  format: FormatName;
  reportHints: ReportHints;
  /** Where a team file lists the roles, if one does. */
  place?: string;
}

export interface TeamChoice {
  topology?: string;
  teamSize?: number;
  rounds?: number;
  maxCalls?: number;
  communication?: FormatName;
}

/** Each choice falls to the first of `files` that makes it: the user's, then the task's. */
export async function planTeam(choice: TeamChoice, files: readonly TeamFile[] = []): Promise<TeamPlan> {
  const theirOwn = await Promise.all(files.map(topologyOf));
  const topology =
    (!choice.topology && theirOwn.find(Boolean)) || (await resolveTopology(choice.topology ?? "single"));
  const displaced = files.find(
    ({ owner }, index) => owner === "user" && theirOwn[index]?.program && choice.topology,
  );
  if (displaced) {
    throw new SetupError({
      problem: `${displaced.place()} is a program, which has its own way of working.`,
      mend: "Leave --topology out.",
    });
  }
  // A lone agent ignores what is about teams, so that one set of flags can serve a whole grid.
  const isLone = topology.sizes.max === 1;
  const size = isLone ? undefined : choice.teamSize;
  const all = files.map((file, index) =>
    sectionFor(file, topology.name, topology.name === theirOwn[index]?.name),
  );
  const section = all.find(({ roles }) => roles);
  // A task's limits are for its own roles.
  const sections = section ? all.slice(0, all.indexOf(section) + 1) : all;
  const first = (key: "max_calls" | "rounds") => sections.find((one) => one[key] !== undefined)?.[key];
  const roles = section ? await rolesFromFile(section, topology, size) : ownRoles(topology, size);
  requireSoundNames({ roles, topology });
  return {
    topology,
    size: seatsOf(roles),
    roles: roles.map((role) => ({
      ...role,
      maxCalls: choice.maxCalls ?? role.maxCalls ?? first("max_calls"),
    })),
    rounds: topology.rounds === undefined ? 1 : (choice.rounds ?? first("rounds") ?? topology.rounds),
    format: (!isLone && !topology.program && choice.communication) || "freeform",
    place: section?.place(),
    reportHints: files.find(({ reports }) => reports)?.reports ?? { tags: [], fields: [] },
  };
}

function ownRoles({ name, roles, sizes }: Topology, size = sizes.usual): TeamRole[] {
  if (size >= sizes.min && size <= sizes.max) return typeof roles === "function" ? roles(size) : [...roles];
  throw new SetupError({
    problem: `A ${name} team cannot have the size ${size}.`,
    mend:
      sizes.min === sizes.max
        ? `Set --team-size to ${sizes.min}.`
        : `Set --team-size from ${sizes.min} to ${sizes.max}.`,
  });
}

function requireSoundNames(plan: Pick<TeamPlan, "roles" | "topology">): void {
  // Some file systems tell no letter case apart, and each role has a file.
  const clashes = (names: string[]) =>
    names.find((name, index) => names.findIndex((other) => fold(other) === fold(name)) < index);
  const unsound = plan.roles.find(
    (role) => !role.place && !(RoleName.safeParse(role.name).success && typeof role.job === "string"),
  );
  if (unsound || plan.roles.length === 0) {
    throw new SetupError({
      problem: `The topology ${plan.topology.name} gives a role that cannot be used: ${JSON.stringify(unsound)}.`,
      mend: "Give each role a job, and a name of letters, digits and _.",
    });
  }
  const twice =
    clashes(plan.roles.map(({ name }) => name)) ?? clashes(agentsOf(plan).map(({ name }) => name));
  if (twice === undefined) return;
  const place =
    plan.roles.find(({ name }) => name === twice)?.place?.() ?? `In the topology ${plan.topology.name}`;
  throw new SetupError({
    problem: `${place}: two agents would be named ${quote(twice)}.`,
    mend: "Rename a role.",
  });
}
