import { existsSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import { requireToolsOf } from "../../rollout/cell.ts";
import { type Kit, withKit } from "../../rollout/kit.ts";
import { benchmarkNames } from "../../tasks/find.ts";
import type { ToolLabel } from "../../tasks/tool.ts";
import { labelsOf } from "../../teams/role-tools.ts";
import { promptFile, seedPrompts } from "../../teams/seed-prompts.ts";
import { planTeam, type TeamChoice, type TeamPlan, type TeamRole } from "../../teams/team.ts";
import { TOPOLOGIES } from "../../teams/topologies/index.ts";
import { PAPER } from "../grid.ts";
import { writeWhole } from "../store/sealed.ts";
import type { FileSettings } from "./options.ts";

/** A role's prompt file, and all that is known of the role. */
export interface PromptFile {
  path: string;
  /** Topology, task and role. */
  key: string[];
  role: TeamRole;
  team: TeamPlan;
  domain: string;
  tools: ToolLabel[];
  /** What a run would start from. */
  seedPrompt: string;
}

export interface Written {
  written: string[];
  /** Files that were already there. */
  skipped: string[];
  out: string;
}

/** The files that the settings ask for, parted into those to write and those to leave. */
export async function wantedFiles(
  settings: FileSettings,
): Promise<{ missing: PromptFile[]; skipped: string[] }> {
  const files = new Map<string, PromptFile>();
  for (const task of settings.task === undefined ? benchmarkNames() : [settings.task]) {
    for (const file of await withKit({ ...settings, task }, (kit) => filesOf(kit, settings))) {
      if (!files.has(file.path)) files.set(file.path, file);
    }
  }
  const chosen = settings.only
    ? [...new Set(settings.only.flatMap((only) => matching([...files.values()], only)))]
    : [...files.values()];
  const isKept = ({ path }: PromptFile) => !settings.force && existsSync(path);
  return {
    missing: chosen.filter((file) => !isKept(file)),
    skipped: chosen.filter(isKept).map(({ path }) => path),
  };
}

export async function exportPrompts(settings: FileSettings): Promise<Written> {
  const { missing, skipped } = await wantedFiles(settings);
  for (const { path, seedPrompt } of missing) await writeWhole(path, `${seedPrompt}\n`);
  return { written: missing.map(({ path }) => path), skipped, out: settings.out };
}

async function filesOf(kit: Kit, settings: FileSettings): Promise<PromptFile[]> {
  const files: PromptFile[] = [];
  for (const team of await teamsOf(kit, settings)) {
    await requireToolsOf(kit, team, settings);
    const { prompts } = await seedPrompts(kit, team, settings);
    for (const role of team.roles) {
      files.push({
        path: promptFile(join(settings.out, team.topology.name, kit.task.name), role.name),
        key: [team.topology.name, kit.task.name, role.name],
        ...{ role, team },
        domain: settings.prompt ?? kit.task.prompt,
        tools: labelsOf(role, kit.toolbox),
        seedPrompt: prompts[role.name] ?? "",
      });
    }
  }
  return files;
}

/** The usual size of each topology comes first, and then those of the published sizes that it can make. */
async function teamsOf(
  { files }: Kit,
  { topology, teamSize, team, prompts }: FileSettings,
): Promise<TeamPlan[]> {
  const isOneTeam = (topology ?? team ?? prompts) !== undefined;
  const choices: TeamChoice[] = isOneTeam
    ? [{ topology }]
    : Object.keys(TOPOLOGIES).map((name) => ({ topology: name }));
  const teams: TeamPlan[] = [];
  for (const choice of choices) {
    teams.push(await planTeam({ ...choice, teamSize }, files));
    for (const size of (teamSize ?? prompts) === undefined ? PAPER.teamSizes : []) {
      teams.push(...(await planTeam({ ...choice, teamSize: size }, files).then((plan) => [plan], orNone)));
    }
  }
  return teams;
}

function orNone(error: unknown): never[] {
  if (error instanceof SetupError) return [];
  throw error;
}

function matching(files: readonly PromptFile[], only: string): readonly PromptFile[] {
  let found = files;
  for (const [level, name] of only
    .replace(/(\.txt|\/)$/, "")
    .split("/")
    .entries()) {
    const names = new Set(found.flatMap(({ key }) => key[level] ?? []));
    found = found.filter(({ key }) => key[level] === name);
    if (found.length > 0) continue;
    throw new SetupError({
      problem: `--only ${quote(only)} matches no prompt.`,
      mend:
        names.size > 0
          ? `In place of ${quote(name)}, write one of: ${[...names].join(", ")}.`
          : "Write it as topology/task/role.",
    });
  }
  return found;
}
