import { existsSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../base/errors.ts";
import { paragraphs } from "../base/text.ts";
import type { Task } from "../tasks/task.ts";
import { readPrompt } from "./file/roles.ts";
import { labelsOf } from "./role-tools.ts";
import type { TeamPlan, TeamRole } from "./team.ts";
import type { Toolbox } from "./toolbox.ts";

export interface PromptChoice {
  prompt?: string;
  prompts?: string;
}

/** The prompts that a team starts from, and the files that they came from. */
export async function seedPrompts(
  { task, toolbox }: { task: Task; toolbox: Toolbox },
  team: TeamPlan,
  { prompt, prompts }: PromptChoice,
) {
  const composed = composePrompts(team, prompt ?? task.prompt, toolbox);
  if (prompts === undefined) {
    if (prompt !== undefined && team.roles.every((role) => role.prompt)) {
      throw new SetupError({
        problem: "--prompt would go unused, since the team file gives every role a prompt.",
        mend: "Leave it out.",
      });
    }
    return { prompts: composed, files: team.roles.flatMap((role) => role.promptFile || []) };
  }
  if (prompt !== undefined) {
    throw new SetupError({
      problem: "--prompt and --prompts both give the prompts.",
      mend: "Leave one out.",
    });
  }
  const folder = folderOfPrompts(team, [
    prompts,
    join(prompts, "prompts"),
    join(prompts, team.topology.name, task.name),
  ]);
  return {
    prompts: await readPrompts(team, folder, composed),
    files: team.roles.map(({ name }) => promptFile(folder, name)),
  };
}

/** A generic lone agent gets the task's prompt as it is. Any other is also told its job, its team and its tools. */
function composePrompts(plan: TeamPlan, domain: string, toolbox: Toolbox): Record<string, string> {
  function compose(role: TeamRole): string {
    if (plan.size === 1 && !role.place) return domain;
    const team =
      plan.size === 1
        ? ""
        : `You are the ${role.name.replaceAll("_", " ")} in a team. ${plan.topology.summary}\n`;
    const tools = labelsOf(role, toolbox)
      .map(({ name }) => name)
      .join(", ");
    return paragraphs(domain, `${team}Your job: ${role.job}`, tools && `Your tools: ${tools}.`);
  }
  return Object.fromEntries(plan.roles.map((role) => [role.name, role.prompt ?? compose(role)]));
}

/** The first of `folders` that has a file for any role. */
function folderOfPrompts(plan: TeamPlan, folders: readonly [string, ...string[]]): string {
  return (
    folders.find((path) => plan.roles.some(({ name }) => existsSync(promptFile(path, name)))) ?? folders[0]
  );
}

export function promptFile(folder: string, role: string): string {
  return join(folder, `${role}.txt`);
}

/** Reads `<role>.txt` for each role. A frozen role keeps a prompt that its team file gives, and needs no file. */
async function readPrompts(
  plan: TeamPlan,
  folder: string,
  composed: Readonly<Record<string, string>>,
): Promise<Record<string, string>> {
  const prompts: Record<string, string> = {};
  for (const { name, frozen, prompt: given } of plan.roles) {
    const file = promptFile(folder, name);
    const prompt =
      (frozen && given) || (existsSync(file) ? await readPrompt(file) : frozen && composed[name]);
    if (!prompt) {
      throw new SetupError({
        problem: `${file} is missing or empty.`,
        mend: `Give --prompts a finished job of the same team, or a folder with: ${plan.roles.map((role) => `${role.name}.txt`).join(", ")}.`,
      });
    }
    prompts[name] = prompt;
  }
  return prompts;
}
