import { digest } from "../base/digest.ts";
import { flagOf } from "../base/text.ts";
import type { Row } from "../data/row.ts";
import { type Splits, splitRows } from "../data/splits.ts";
import { type ModelAddress, placeOf } from "../model/address.ts";
import type { Client } from "../model/client.ts";
import { CostCap } from "../model/cost-cap.ts";
import { buildCell, type Cell, type CellChoice, teamOf } from "../rollout/cell.ts";
import { type Kit, withKit } from "../rollout/kit.ts";
import type { Runtime } from "../rollout/meeting.ts";
import { teamDigest } from "../rollout/team-digest.ts";
import { BUILT_IN_TASK } from "../tasks/find.ts";
import { bundleDigest } from "../teams/bundle.ts";
import { Account } from "./account.ts";
import { judgeDecoding, storedDecoding, taskDecoding } from "./decoding.ts";
import { engineFor } from "./engine.ts";
import { Meter } from "./meter.ts";
import { type Cast, castModels, type ModelSettings } from "./models.ts";
import { openClient } from "./open-client.ts";
import type { SharedSettings } from "./options.ts";
import { splitChoice } from "./split-choice.ts";

/** What a job and a plain run both start from: a cell, its models, and someone to tell. */
export interface Workbench extends Cast {
  cell: Cell;
  client: Client;
  meter: Meter;
  account: Account;
  concurrency: number;
  signal: AbortSignal;
  /** Tells apart servers that use one name for different models, without storing their URLs. */
  endpointSha256: string;
  runtime(use: "search" | "evaluation"): Runtime;
  /** Throws, before anything is paid for, if the machine lacks what the framework or these rows need. */
  preflight(rows: readonly Row[]): Promise<void>;
  splits(): Promise<Splits<Row[]>>;
  /** All that decides how the seed prompts score on a row. No path or URL is part of it. */
  identity: ReturnType<typeof identityOf>;
}

export function withWorkbench<Result>(
  settings: ModelSettings & Pick<CellChoice, "skipsTable">,
  work: (bench: Workbench) => Promise<Result>,
): Promise<Result> {
  return withKit(settings, (kit) => withModels(kit, settings, work));
}

async function withModels<Result>(
  kit: Kit,
  settings: ModelSettings,
  work: (bench: Workbench) => Promise<Result>,
): Promise<Result> {
  const { concurrency } = settings;
  const { signal } = kit;
  const meter = new Meter(settings.onProgress);
  const { onProgress } = meter;
  const team = await teamOf(kit, settings);
  const cast = await castModels(settings, team);
  const { models, roleModels } = cast;
  const account = new Account(meter, cast, CostCap.of(settings.maxCost));
  const preset = paperOptions(kit, settings);
  for (const [key, value] of Object.entries(preset)) {
    account.onNotice(
      `--preset paper sets ${flagOf(key)} ${value}, as MAS-PromptBench's jobs did. Other scores of this task may not compare.`,
    );
  }
  const taskOptions = { ...settings.taskOptions, ...preset };
  const cell = await buildCell(kit, team, { ...settings, taskOptions }, models.task.name, onProgress);

  const client = openClient(settings, { meter, account, signal });
  if (cell.task.usesJudge || settings.judgeModel) client.willNeed(models.judge);
  if (roleModels.size > 0) for (const address of cast.ofTeam) client.willNeed(address);

  const { close: closeEngine, ...engine } = engineFor(cell, settings, cast.keyVariables, {
    onProgress,
    onNotice: account.onNotice,
  });

  function runtime(use: "search" | "evaluation"): Runtime {
    const speaker = (address: ModelAddress) => ({
      model: client.model(address),
      decoding: taskDecoding(settings, address, use),
    });
    return {
      cell,
      ...engine,
      ...speaker(models.task),
      byRole: new Map([...roleModels].map(([role, address]) => [role, speaker(address)])),
      judge: { model: client.model(models.judge), decoding: judgeDecoding(models.judge) },
    };
  }
  const votesAmongCopies =
    team.topology.answeredBy === "all" && team.roles.some(({ members = 1 }) => members > 1);
  if (runtime("evaluation").decoding.temperature === 0 && votesAmongCopies) {
    meter.notify(
      "At temperature 0 the members of this team will mostly say the same. Try --temperature 0.7.",
    );
  }
  if (settings.rounds !== undefined && team.topology.rounds === undefined) {
    meter.notify(`--rounds has no effect on a ${team.topology.name} team.`);
  }
  try {
    return await work({
      ...{ ...cast, cell, client, meter, account, concurrency, signal, runtime },
      endpointSha256: digest(cast.all.map(placeOf)),
      async preflight(rows) {
        await cell.task.preflight?.(rows, cell.taskOptions);
        await engine.engine();
      },
      splits: async () =>
        splitRows(
          cell.rows,
          await splitChoice(settings.splits, cell.task, { signal, onProgress }),
          meter.notify,
        ),
      identity: identityOf(settings, cell, cast),
    });
  } finally {
    await closeEngine();
    await client.close();
  }
}

/** The reference's plain runs did not have them, so only a job does. */
function paperOptions({ task }: Kit, settings: SharedSettings): Record<string, unknown> {
  const preset = settings.preset === "paper" && "method" in settings ? task.paperOptions : undefined;
  return Object.fromEntries(
    Object.entries(preset ?? {}).filter(([key]) => settings.taskOptions[key] === undefined),
  );
}

function identityOf(settings: SharedSettings, cell: Cell, { models, roleModels }: Cast) {
  const team = teamDigest(cell);
  const ownModels = [...roleModels.values()].map(({ name, maxOutputTokens }) => [name, maxOutputTokens]);
  return {
    ...cell.names,
    judge_model: models.judge.name,
    max_output_tokens: models.task.maxOutputTokens ?? null,
    preset: settings.preset ?? null,
    seed_prompts_sha256: bundleDigest(cell.seedBundle),
    // The team is part of a key that every stored manifest has, so that adding one is noticed too.
    task_code_id: digest([cell.codeId, cell.task.contract, ...(team ? [team, ownModels] : [])]),
    ...storedOptions(cell),
    evaluation_decoding: storedDecoding(taskDecoding(settings, models.task, "evaluation")),
    // A program's own temperature yields to the flag, and not to an equal default.
    ...(cell.team.topology.program && { given_temperature: settings.temperature ?? null }),
  };
}

/**
 * A user's options may hold a key, so only their digest is stored. A benchmark's are stored by name, which
 * also lets a later release add one. Null stands for one that is not set, so that it is compared too.
 */
function storedOptions({ task, taskOptions, codeId }: Cell) {
  if (!codeId.startsWith(BUILT_IN_TASK))
    return { task_options_sha256: digest(scoringOptions(task, taskOptions)) };
  const stored = (value: unknown = null) =>
    typeof value === "string" && URL.canParse(value) ? digest(value) : value;
  const all = Object.keys(task.options?.shape ?? {}).map((key) => [key, stored(taskOptions[key])]);
  return { task_options: scoringOptions(task, Object.fromEntries(all)) };
}

export function scoringOptions(
  task: Cell["task"],
  options: Record<string, unknown>,
): Record<string, unknown> {
  const matters = (key: string) => task.options?.shape[key]?.meta()?.affectsScores !== false;
  return Object.fromEntries(Object.entries(options).filter(([key]) => matters(key)));
}
