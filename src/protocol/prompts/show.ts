import { at, groupBy } from "../../base/lists.ts";
import { FRAMEWORKS } from "../../frameworks/index.ts";
import type { Message, ToolSpec } from "../../model/types.ts";
import { buildCell, requireToolsOf, teamOf, toolsOfRow } from "../../rollout/cell.ts";
import { type Kit, withKit } from "../../rollout/kit.ts";
import { rehearse } from "../../rollout/rehearsal.ts";
import { benchmarkNamed } from "../../tasks/find.ts";
import { openingMessages } from "../../tasks/task.ts";
import { toolSpec } from "../../tasks/tool.ts";
import { seedPrompts } from "../../teams/seed-prompts.ts";
import type { TeamPlan } from "../../teams/team.ts";
import { someOf } from "../chosen-rows.ts";
import type { RunSettings } from "../options.ts";

export interface Shown {
  task: string;
  topology: string;
  /** The row that the messages are about. Null where a stand-in takes its place. */
  row: string | null;
  /** A role's first turn in each phase. Text in angle brackets stands for what an agent will have written. */
  turns: {
    role: string;
    agents: string[];
    phase: string | null;
    model: string | null;
    frozen: boolean;
    system: string;
    messages: readonly Message[];
    tools: ToolSpec[];
  }[];
}

/** What each role will be sent, found by walking the topology with no model. */
export function showPrompts(settings: RunSettings): Promise<Shown> {
  return withKit(settings, async (kit) => {
    const team = await teamOf(kit, settings);
    if (team.topology.program || FRAMEWORKS[settings.framework]?.fit) {
      const text =
        "A program writes these messages itself, so only the prompts are shown as they will be sent.";
      settings.onProgress?.({ kind: "notice", text });
    }
    const { prompts } = await seedPrompts(kit, team, settings);
    const { id, opening, rowTools } = await sampleRow(kit, team, settings);
    const briefs = await rehearse({ ...kit, team }, { prompts }, opening, ({ name }) => `<reply of ${name}>`);
    const alike = groupBy(briefs, ({ agent, system, options }) =>
      JSON.stringify([agent.role.name, options.phase, system]),
    );
    const turns = [...alike.values()].map((group) => {
      const { agent, system, messages, tools, options } = at(group, 0);
      const role = team.roles.find((candidate) => candidate === agent.role);
      return {
        role: agent.role.name,
        agents: [...new Set(group.map((brief) => brief.agent.name))],
        phase: options.phase ?? null,
        model: role?.model?.name ?? null,
        frozen: role?.frozen ?? false,
        ...{ system, messages },
        tools: tools(rowTools).map(toolSpec),
      };
    });
    return { task: kit.task.name, topology: team.topology.name, row: id, turns };
  });
}

async function sampleRow(kit: Kit, team: TeamPlan, settings: RunSettings) {
  const { task, taskOptions, only, offset, limit, onProgress = () => {} } = settings;
  const isOnHub = typeof task === "string" && benchmarkNamed(task) && taskOptions.data === undefined;
  // A benchmark can be gigabytes, which is too much to download unasked for one row.
  if (isOnHub && (only ?? limit) === undefined && offset === 0) {
    await requireToolsOf(kit, team, settings);
    return { id: null, opening: [{ role: "user" as const, content: "<the row's message>" }], rowTools: [] };
  }
  const cell = await buildCell(kit, team, settings, "", onProgress);
  const row = at(someOf(cell.rows, settings), 0);
  return {
    id: row.id,
    opening: openingMessages(kit.task, row.input, team.roles),
    rowTools: await toolsOfRow(cell, row),
  };
}
