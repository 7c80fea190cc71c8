import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { at } from "../base/lists.ts";
import type { OnProgress } from "../base/progress.ts";
import { flagOf } from "../base/text.ts";
import { choose, parseOptions } from "../base/validate.ts";
import type { Row } from "../data/row.ts";
import type { Framework } from "../frameworks/framework.ts";
import { FRAMEWORKS } from "../frameworks/index.ts";
import { ownFramework } from "../frameworks/own/index.ts";
import { loadRows } from "../tasks/load-rows.ts";
import { askTask, TaskFault } from "../tasks/task-fault.ts";
import type { Tool } from "../tasks/tool.ts";
import type { Bundle } from "../teams/bundle.ts";
import { requireKnownTools } from "../teams/role-tools.ts";
import { type PromptChoice, seedPrompts } from "../teams/seed-prompts.ts";
import { planTeam, type TeamChoice, type TeamPlan } from "../teams/team.ts";
import type { Kit } from "./kit.ts";
import { requireAskedRoles } from "./rehearsal.ts";

export interface CellChoice extends PromptChoice {
  taskOptions: Record<string, unknown>;
  framework: string;
  /** For serving, where the data file need not be at hand. The cell then has no rows. */
  skipsTable?: boolean;
  /** Lets the cells of one task share one load of its rows. */
  shareRows?(load: () => Promise<Loaded>, kit: Kit): Promise<Loaded>;
}

/** With the very options that `load` was given, since a task may know its sandbox or its checkouts by them. */
export type Loaded = Pick<Cell, "rows" | "facts" | "skipped" | "taskOptions">;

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
export interface Cell extends Kit {
  names: CellNames;
  taskOptions: Record<string, unknown>;
  team: TeamPlan;
  framework: Framework;
  rows: readonly Row[];
  seedBundle: Bundle;
  /** The files that the seed prompts were read from. */
  seedFiles: string[];
  /** What the task recorded as it loaded. */
  facts: Record<string, string>;
  /** The rows that it left out. */
  skipped: { id: string; reason: string }[];
}

/** The team as the chosen framework runs it. */
export async function teamOf(
  { files }: Kit,
  choice: TeamChoice & Pick<CellChoice, "framework">,
): Promise<TeamPlan> {
  const team = await planTeam(choice, files);
  return frameworkOf(team, choice).fit?.(team) ?? team;
}

function frameworkOf({ topology: { program } }: TeamPlan, choice: Pick<CellChoice, "framework">): Framework {
  if (!program) return choose("framework", choice.framework, FRAMEWORKS);
  if (choice.framework === "native") return ownFramework(program);
  throw new SetupError({
    problem: `${program.place}: this program runs its own agents.`,
    mend: "Leave --framework out.",
  });
}

export async function buildCell(
  kit: Kit,
  team: TeamPlan,
  choice: CellChoice,
  modelName: string,
  onProgress: OnProgress,
): Promise<Cell> {
  const { task } = kit;
  const { program } = team.topology;
  const options = optionsOf(kit, choice);
  const { prompts, files } = await seedPrompts(kit, team, choice);
  await requireAskedRoles({ ...kit, team });
  const load = () => loadedBy(kit, options, onProgress);
  const { rows, facts, skipped, taskOptions } =
    choice.skipsTable && kit.isTable
      ? { rows: [], facts: {}, skipped: [], taskOptions: options }
      : await (choice.shareRows?.(load, kit) ?? load());
  await requireKnownTools(team.roles, kit.toolbox, async () =>
    rows[0] ? toolsOfRow({ ...kit, taskOptions }, rows[0]) : [],
  );
  return {
    ...kit,
    // A user's program is scored on what it answers, with no further call of ours.
    task: program ? { ...task, insist: undefined } : task,
    names: {
      task: task.name,
      topology: team.topology.name,
      framework: program ? "program" : choice.framework,
      communication: team.format,
      team_size: team.size,
      task_model: modelName,
    },
    taskOptions,
    team,
    framework: frameworkOf(team, choice),
    seedBundle: { roles: prompts, demos: [], metadata: { source: "seed_prompts" } },
    seedFiles: files,
    facts,
    skipped,
    rows,
  };
}

async function loadedBy(
  { task, signal }: Kit,
  options: Record<string, unknown>,
  onProgress: OnProgress,
): Promise<Loaded> {
  const facts: Cell["facts"] = {};
  const record = (name: string, fact: string) => void Object.assign(facts, { [name]: fact });
  const skipped: Cell["skipped"] = [];
  const skip = (id: string, reason: string) => void skipped.push({ id, reason });
  const rows = await loadRows(task, options, { signal, onProgress, record, skip });
  return { rows, facts, skipped, taskOptions: options };
}

function optionsOf({ task }: Kit, choice: Pick<CellChoice, "taskOptions">) {
  return parseOptions(task.options ?? z.object({}), choice.taskOptions, flagOf);
}

/** For work that needs no rows. They are loaded only to look for a tool that is not known without them. */
export function requireToolsOf(
  kit: Kit,
  team: TeamPlan,
  choice: Pick<CellChoice, "taskOptions">,
): Promise<void> {
  return requireKnownTools(team.roles, kit.toolbox, async () => {
    const taskOptions = optionsOf(kit, choice);
    const rows = await loadRows(kit.task, taskOptions, { signal: kit.signal, onProgress() {} });
    return toolsOfRow({ ...kit, taskOptions }, at(rows, 0));
  });
}

/** To be looked at and not run, since their workspace is closed again. */
export async function toolsOfRow(
  { task, taskOptions, signal }: Pick<Cell, "task" | "taskOptions" | "signal">,
  row: Row,
): Promise<readonly Tool[]> {
  try {
    const workspace = await askTask("open", () => task.open(row.input, { options: taskOptions, signal }));
    await askTask("close", () => workspace.close?.());
    return workspace.tools ?? [];
  } catch (cause) {
    if (!(cause instanceof TaskFault)) throw cause;
    throw new SetupError({
      problem: `The task gave no tools for row ${row.id} (${cause.message}).`,
      mend: "Mend its open function.",
      cause,
    });
  }
}
