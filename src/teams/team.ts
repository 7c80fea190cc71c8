import { SetupError } from "../base/errors.ts";
import { isModulePath } from "../base/modules.ts";
import { fold, quote } from "../base/text.ts";
import type { Place } from "../base/yaml-file.ts";
import type { ModelChoice } from "../model/address.ts";
import { agentsOf } from "./agents.ts";
import type { TeamFile } from "./file/read.ts";
import { rolesFromFile, sectionFor } from "./file/roles.ts";
import { seatsOf } from "./file/roster.ts";
import { RoleName } from "./file/schema.ts";
import type { ReportHints } from "./formats/format.ts";
import type { FormatName } from "./formats/index.ts";
import { resolveTopology, TOPOLOGIES, type Topology } from "./topologies/index.ts";
import type { Role } from "./topology.ts";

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

export async function planTeam(choice: TeamChoice, file?: TeamFile): Promise<TeamPlan> {
  const filesOwn = file && (await topologyOf(file));
  const topology = choice.topology
    ? await resolveTopology(choice.topology)
    : (filesOwn ?? (await resolveTopology("single")));
  // A lone agent ignores what is about teams, so that one set of flags can serve a whole grid.
  const isLone = topology.sizes.max === 1;
  const size = isLone ? undefined : choice.teamSize;
  const section = file && sectionFor(file, topology.name, topology.name === filesOwn?.name);
  const roles =
    file && section?.roles ? await rolesFromFile(file, section, topology, size) : ownRoles(topology, size);
  requireSoundNames({ roles, topology });
  return {
    topology,
    size: seatsOf(roles),
    roles: roles.map((role) => ({
      ...role,
      maxCalls: choice.maxCalls ?? role.maxCalls ?? section?.max_calls,
    })),
    rounds: topology.rounds === undefined ? 1 : (choice.rounds ?? section?.rounds ?? topology.rounds),
    format: (!isLone && choice.communication) || "freeform",
    place: section?.roles && section.place(),
    reportHints: file?.reports ?? { tags: [], fields: [] },
  };
}

/** The topology that a file names, or that its roles imply. */
async function topologyOf({
  topology,
  topologies = {},
  roles,
  owner,
  place,
  locate,
}: TeamFile): Promise<Topology | undefined> {
  const listed = Object.keys(topologies);
  const mistyped = listed.find((name) => !Object.hasOwn(TOPOLOGIES, name));
  if (mistyped !== undefined) {
    throw new SetupError({
      problem: `${place("topologies", mistyped)}: there is no such topology.`,
      mend: `Choose one of: ${Object.keys(TOPOLOGIES).join(", ")}.`,
    });
  }
  const implied = roles
    ? seatsOf(Object.values(roles)) === 1
      ? "single"
      : "sequential"
    : owner === "user"
      ? listed[0]
      : undefined;
  const choice = topology ?? implied;
  if (choice === undefined) return undefined;
  const located =
    typeof choice !== "string"
      ? choice
      : isModulePath(choice)
        ? locate(choice)
        : fold(choice).replace(/[- ]/g, "_");
  return resolveTopology(located).catch(({ problem, mend }: SetupError) => {
    throw new SetupError({ problem: `${place("topology")}: ${problem}`, mend });
  });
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
