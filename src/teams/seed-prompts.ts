import { existsSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import { paragraphs } from "../base/text.ts";
import type { Task } from "../tasks/task.ts";
import type { TeamPlan } from "./team.ts";

/** A lone agent gets the task's prompt as it is. A member of a team is also told its place. */
export function composePrompts(plan: TeamPlan, task: Pick<Task, "prompt" | "tools">): Record<string, string> {
  const tools = task.tools.map(({ name }) => name).join(", ");
  const forMember = (name: string, job: string) =>
    paragraphs(
      task.prompt,
      `You are the ${name.replaceAll("_", " ")} in a team. ${plan.topology.summary}\nYour job: ${job}`,
      tools && `Your tools: ${tools}.`,
    );
  return Object.fromEntries(
    plan.roles.map(({ name, job }) => [name, plan.size === 1 ? task.prompt : forMember(name, job)]),
  );
}

/** Reads `<role>.txt` for each role from the first of `folders` that has any of them. */
export async function readPrompts(
  plan: TeamPlan,
  folders: readonly string[],
): Promise<Record<string, string>> {
  const fileOf = (folder: string, role: string) => join(folder, `${role}.txt`);
  const folder = folders.find((path) => plan.roles.some(({ name }) => existsSync(fileOf(path, name))));
  const prompts: Record<string, string> = {};
  for (const { name } of plan.roles) {
    const file = fileOf(folder ?? folders[0] ?? "", name);
    const prompt = existsSync(file) ? (await readText(file)).replace(/\r\n?/g, "\n").trim() : "";
    if (prompt === "") {
      throw new SetupError({
        problem: `${file} is missing or empty.`,
        mend: `Give --prompts a finished job of the same team, or a folder with: ${plan.roles.map((role) => `${role.name}.txt`).join(", ")}.`,
      });
    }
    prompts[name] = prompt;
  }
  return prompts;
}
