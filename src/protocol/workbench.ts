import { digest } from "../base/digest.ts";
import { once } from "../base/once.ts";
import { flagOf } from "../base/text.ts";
import type { Row } from "../data/row.ts";
import { type Splits, splitRows } from "../data/splits.ts";
import { type ModelAddress, placeOf } from "../model/address.ts";
import type { Client, ClientOptions } from "../model/client.ts";
import { CostCap } from "../model/cost-cap.ts";
import { buildCell, type Cell, type CellChoice, teamOf } from "../rollout/cell.ts";
import { type Kit, withKit } from "../rollout/kit.ts";
import type { Runtime } from "../rollout/meeting.ts";
import type { RolloutRecord } from "../rollout/record.ts";
import { rollout } from "../rollout/rollout.ts";
import type { Lineup } from "../rollout/seating.ts";
import { Account } from "./account.ts";
import { judgeDecoding, taskDecoding, type Use } from "./decoding.ts";
import { engineFor } from "./engine.ts";
import { type Identity, identityOf } from "./identity.ts";
import { Meter } from "./meter.ts";
import { type Cast, castModels, type ModelSettings } from "./models.ts";
import { openClient } from "./open-client.ts";
import type { SharedSettings } from "./options.ts";
import { queueNotInstalled } from "./queue/packages.ts";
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
  runtime(use: Use): Runtime;
  /** Runs a row here, or on a worker. */
  rollout(use: Use, lineup: Lineup, row: Row, seed: number): Promise<RolloutRecord>;
  /** Throws, before anything is paid for, if the machine lacks what the framework or these rows need. */
  preflight(rows: readonly Row[]): Promise<void>;
  splits(): Promise<Splits<Row[]>>;
  identity: Identity;
}

/** What a sweep or a worker lends to each of its workbenches. */
export interface Commons extends Pick<ClientOptions, "pool" | "onSideCall">, Pick<CellChoice, "shareRows"> {
  /** It has been told what every folder under it spent before. */
  costCap?: CostCap;
  /** In place of the models that the settings name. */
  cast?: Cast;
  /** What the sweep calls this job's entries, which tells it from others with the same method and cell. */
  variant?: string;
}

export function withWorkbench<Result>(
  settings: ModelSettings & Pick<CellChoice, "skipsTable">,
  work: (bench: Workbench) => Promise<Result>,
  commons?: Commons,
): Promise<Result> {
  return withKit(settings, (kit) => withModels(kit, settings, work, commons));
}

async function withModels<Result>(
  kit: Kit,
  settings: ModelSettings,
  work: (bench: Workbench) => Promise<Result>,
  commons: Commons | undefined,
): Promise<Result> {
  const { concurrency } = settings;
  const { signal } = kit;
  const meter = new Meter(settings.onProgress);
  const { onProgress } = meter;
  const team = await teamOf(kit, settings);
  const cast = commons?.cast ?? (await castModels(settings, team));
  const { models, roleModels } = cast;
  const account = new Account(
    meter,
    cast,
    commons?.costCap ?? CostCap.of(settings.maxCost),
    Boolean(commons),
  );
  const preset = paperOptions(kit, settings);
  for (const [key, value] of Object.entries(preset)) {
    account.onNotice(
      `--preset paper sets ${flagOf(key)} ${value}, as MAS-PromptBench's jobs did. Other scores of this task may not compare.`,
    );
  }
  const taskOptions = { ...settings.taskOptions, ...preset };
  const choice = { ...settings, taskOptions, shareRows: commons?.shareRows };
  const cell = await buildCell(kit, team, choice, models.task.name, onProgress);
  const identity = identityOf(settings, cell, cast);
  const dispatchWith =
    settings.queue &&
    (await import("./queue/dispatcher.ts").catch(queueNotInstalled)).dispatcherFor(choice, {
      cell,
      cast,
      identity,
    });

  const client = openClient(settings, { meter, account, signal }, commons);
  const dispatcher = dispatchWith ? dispatchWith({ client, account, meter }) : undefined;
  // A worker tries the models of its rollouts itself.
  if (!dispatcher) {
    if (cell.task.usesJudge || settings.judgeModel) client.willNeed(models.judge);
    if (roleModels.size > 0) for (const address of cast.ofTeam) client.willNeed(address);
  }

  const { close: closeEngine, ...engine } = engineFor(cell, settings, cast.keyVariables, {
    onProgress,
    onNotice: account.onNotice,
  });

  function runtime(use: Use): Runtime {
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
      ...{ ...cast, cell, client, meter, account, concurrency, signal, runtime, identity },
      rollout: dispatcher?.rollout ?? ((use, ...trial) => rollout(runtime(use), ...trial)),
      endpointSha256: digest(cast.all.map(placeOf)),
      async preflight(rows) {
        if (dispatcher) return dispatcher.connect();
        await cell.task.preflight?.(rows, cell.taskOptions);
        await engine.engine();
      },
      splits: once(async () =>
        splitRows(
          cell.rows,
          await splitChoice(settings.splits, cell.task, { signal, onProgress }),
          meter.notify,
        ),
      ),
    });
  } finally {
    await dispatcher?.close();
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
