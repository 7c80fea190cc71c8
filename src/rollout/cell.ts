import { join } from "node:path";
import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { flagOf } from "../base/text.ts";
import { choose, parseOptions } from "../base/validate.ts";
import type { Row } from "../data/row.ts";
import type { LoadContext } from "../data/source.ts";
import type { Framework } from "../frameworks/framework.ts";
import { FRAMEWORKS } from "../frameworks/index.ts";
import { loadRows } from "../tasks/load-rows.ts";
import { resolveTask, type TaskChoice } from "../tasks/resolve.ts";
import type { Task } from "../tasks/task.ts";
import type { Bundle } from "../teams/bundle.ts";
import { composePrompts, readPrompts } from "../teams/seed-prompts.ts";
import { planTeam, type TeamPlan } from "../teams/team.ts";

export interface CellChoice extends TaskChoice {
  taskOptions: Record<string, unknown>;
  prompt?: string;
  prompts?: string;
  topology: string;
  teamSize?: number;
  framework: string;
  communication: string;
}

/** A cell by its names, as it is stored. */
export interface CellNames {
  task: string;
  topology: string;
  framework: string;
  communication: string;
  team_size: number;
  task_model: string;
}

/** A task with a team to run it. */
export interface Cell {
  names: CellNames;
  task: Task;
  codeId: string;
  taskOptions: Record<string, unknown>;
  signal: AbortSignal;
  team: TeamPlan;
  framework: Framework;
  rows: readonly Row[];
  seedBundle: Bundle;
}

export async function buildCell(choice: CellChoice, modelName: string, context: LoadContext): Promise<Cell> {
  const team = planTeam(choice.topology, choice.teamSize);
  const framework = choose("framework", choice.framework, FRAMEWORKS);
  const { task, codeId } = await resolveTask(choice);
  const taskOptions = parseOptions(task.options ?? z.object({}), choice.taskOptions, flagOf);
  const { topology, communication } = choice;
  return {
    names: {
      task: task.name,
      topology,
      framework: choice.framework,
      communication,
      team_size: team.size,
      task_model: modelName,
    },
    task,
    codeId,
    taskOptions,
    signal: context.signal,
    team,
    framework,
    seedBundle: {
      roles: await seedPrompts(choice, team, task),
      demos: [],
      metadata: { source: "seed_prompts" },
    },
    rows: await loadRows(task, taskOptions, context),
  };
}

async function seedPrompts({ prompt, prompts, topology }: CellChoice, team: TeamPlan, task: Task) {
  if (prompts === undefined) return composePrompts(team, { ...task, prompt: prompt ?? task.prompt });
  if (prompt !== undefined) {
    throw new SetupError({
      problem: "--prompt and --prompts both give the prompts.",
      mend: "Leave one out.",
    });
  }
  return readPrompts(team, [prompts, join(prompts, "prompts"), join(prompts, topology, task.name)]);
}
