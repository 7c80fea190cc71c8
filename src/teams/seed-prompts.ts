import { existsSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../base/errors.ts";
import { paragraphs } from "../base/text.ts";
import { readPrompt } from "./file/roles.ts";
import type { TeamPlan, TeamRole } from "./team.ts";
import { labelsOf, type Toolbox } from "./toolbox.ts";

/** A generic lone agent gets the task's prompt as it is. Any other is also told its job, its team and its tools. */
export function composePrompts(plan: TeamPlan, domain: string, toolbox: Toolbox): Record<string, string> {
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
export function folderOfPrompts(plan: TeamPlan, folders: readonly [string, ...string[]]): string {
  return (
    folders.find((path) => plan.roles.some(({ name }) => existsSync(promptFile(path, name)))) ?? folders[0]
  );
}

export function promptFile(folder: string, role: string): string {
  return join(folder, `${role}.txt`);
}

/** Reads `<role>.txt` for each role. A frozen role keeps a prompt that its team file gives, and needs no file. */
export async function readPrompts(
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
