import { SetupError, toldAt } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { withLineFeeds } from "../../base/text.ts";
import type { Place } from "../../base/yaml-file.ts";
import { nameAtSize } from "../generic-roles.ts";
import type { TeamRole } from "../team.ts";
import type { Topology } from "../topologies/index.ts";
import { seatsOf } from "../topology.ts";
import type { TeamFile } from "./read.ts";
import { entriesAtSize, type NamedEntry } from "./roster.ts";

const MOST_JOB_CHARS = 200;

/** The part of a file that is about this topology. */
export function sectionFor(file: TeamFile, topology: string, isFilesOwn: boolean) {
  const { place, topologies, owner } = file;
  const section = topologies && Object.hasOwn(topologies, topology) ? topologies[topology] : undefined;
  const settings = {
    locate: file.locate,
    max_calls: section?.max_calls ?? file.max_calls,
    rounds: section?.rounds ?? file.rounds,
  };
  if (section?.roles) {
    return {
      ...settings,
      roles: section.roles,
      place: ((...keys) => place("topologies", topology, "roles", ...keys)) as Place,
    };
  }
  const roles = owner === "user" || isFilesOwn ? file.roles : undefined;
  if (owner === "user" && !roles && topologies && !section) {
    throw new SetupError({
      problem: `${place("topologies")}: there is no ${topology} team.`,
      mend: `Add one, or set --topology to one of: ${Object.keys(topologies).join(", ")}.`,
    });
  }
  return { ...settings, roles, place: ((...keys) => place("roles", ...keys)) as Place };
}

export async function rolesFromFile(
  { roles = {}, place, locate }: ReturnType<typeof sectionFor>,
  topology: Topology,
  askedSize: number | undefined,
): Promise<TeamRole[]> {
  const entries = Object.entries(roles).map(([name, entry]) => ({ name, ...entry }));
  const chosen = entriesAtSize(entries, topology, askedSize, place);
  const usual = typeof topology.roles === "function" ? topology.roles(topology.sizes.usual) : topology.roles;

  async function roleOf(entry: NamedEntry): Promise<TeamRole> {
    const { name, members, answers, notes, tools, frozen, model, base_url: baseUrl } = entry;
    const promptFile = entry.prompt_file && locate(entry.prompt_file);
    if (promptFile && entry.prompt) {
      throw new SetupError({
        problem: `${place(name)}: it has both a prompt and a prompt_file.`,
        mend: "Leave one out.",
      });
    }
    const prompt = promptFile ? await readPromptFile(promptFile, place(name, "prompt_file")) : entry.prompt;
    const job =
      entry.job ??
      usual.find((role) => role.name === name)?.job ??
      prompt?.split("\n")[0]?.slice(0, MOST_JOB_CHARS).toWellFormed();
    if (job === undefined) {
      throw new SetupError({
        problem: `${place(name)}: nothing says what this role does.`,
        mend: "Give it a job or a prompt.",
      });
    }
    return {
      name: entry.prompt_per_size ? nameAtSize(name, seatsOf(chosen)) : name,
      ...{ job, members, answers, notes, tools, frozen, prompt, promptFile },
      maxCalls: entry.max_calls,
      model: (model ?? baseUrl) === undefined ? undefined : { name: model, baseUrl },
      place: (...keys) => place(name, ...keys),
    };
  }
  const found: TeamRole[] = [];
  for (const entry of chosen) found.push(await roleOf(entry));
  const fault = topology.rolesFault?.(found);
  if (fault === undefined) return found;
  throw new SetupError({
    problem: `${place()}: in a ${topology.name} team, ${fault}.`,
    mend: "Add, move or mend that role.",
  });
}

async function readPromptFile(path: string, place: string): Promise<string> {
  const prompt = await readPrompt(path).catch(toldAt(place));
  if (prompt !== "") return prompt;
  throw new SetupError({ problem: `${place}: ${path} is empty.`, mend: "Write the role's prompt in it." });
}

export async function readPrompt(path: string): Promise<string> {
  return withLineFeeds(await readText(path)).trim();
}
