import { digest } from "../base/digest.ts";
import { SetupError } from "../base/errors.ts";
import type { Row } from "../data/row.ts";
import { type Splits, splitRows } from "../data/splits.ts";
import { findModels, type ModelAddress, type Models, placeOf } from "../model/address.ts";
import { NO_CACHE, openCache } from "../model/cache.ts";
import { type Client, createClient } from "../model/client.ts";
import { loadRegistry } from "../model/registry.ts";
import { buildCell, type Cell } from "../rollout/cell.ts";
import type { Runtime } from "../rollout/meeting.ts";
import { bundleDigest } from "../teams/bundle.ts";
import { Account } from "./account.ts";
import { judgeDecoding, storedDecoding, taskDecoding } from "./decoding.ts";
import { Meter } from "./meter.ts";
import type { JobSettings, SharedSettings } from "./options.ts";

/** What a job and a plain run both start from: a cell, its models, and someone to tell. */
export interface Workbench {
  cell: Cell;
  models: Models<ModelAddress>;
  client: Client;
  meter: Meter;
  account: Account;
  concurrency: number;
  signal: AbortSignal;
  /** Tells apart servers that use one name for different models, without storing their URLs. */
  endpointSha256: string;
  runtime(use: "search" | "evaluation"): Runtime;
  splits(): Splits<Row[]>;
  /** All that decides how the seed prompts score on a row. No path or URL is part of it. */
  identity: ReturnType<typeof identityOf>;
}

type Settings = SharedSettings & Pick<JobSettings, "reflectionModel" | "reflectionBaseUrl">;

export async function withWorkbench<Result>(
  settings: Settings,
  work: (bench: Workbench) => Promise<Result>,
): Promise<Result> {
  const { concurrency, retries, signal = new AbortController().signal } = settings;
  const meter = new Meter(settings.onProgress);
  const { onProgress } = meter;
  const models = await modelsOf(settings);
  const cell = await buildCell(settings, models.task.name, { signal, onProgress });
  const account = new Account(meter, models, settings.maxCost);
  const cache = settings.cache && !settings.dryRun ? openCache(meter.notify) : NO_CACHE;
  const { costCap, onPaid, onNotice } = account;
  const timeoutMs = settings.timeout * 1000;
  const client = createClient({
    concurrency,
    retries,
    timeoutMs,
    cache,
    costCap,
    signal,
    onProgress,
    onPaid,
    onNotice,
  });
  if (cell.task.usesJudge || settings.judgeModel) client.willNeed(models.judge);

  const runtime = (use: "search" | "evaluation") => ({
    cell,
    model: client.model(models.task),
    decoding: taskDecoding(settings, models.task, use),
    judge: { model: client.model(models.judge), decoding: judgeDecoding(models.judge) },
  });
  if (runtime("evaluation").decoding.temperature === 0 && cell.team.roles.some(({ members }) => members)) {
    meter.notify(
      "At temperature 0 the members of this team will mostly say the same. Try --temperature 0.7.",
    );
  }
  try {
    return await work({
      cell,
      models,
      client,
      meter,
      account,
      concurrency,
      signal,
      endpointSha256: digest(Object.values(models).map(placeOf)),
      runtime,
      splits: () =>
        splitRows(cell.rows, { sizes: splitSizes(settings.splits), ids: cell.task.splits }, meter.notify),
      identity: identityOf(settings, cell, models),
    });
  } finally {
    await client.close();
    cache.close();
  }
}

async function modelsOf(settings: Settings): Promise<Models<ModelAddress>> {
  const models = findModels(await loadRegistry(settings.models), {
    task: { name: settings.model, baseUrl: settings.baseUrl },
    reflection: { name: settings.reflectionModel, baseUrl: settings.reflectionBaseUrl },
    judge: { name: settings.judgeModel, baseUrl: settings.judgeBaseUrl },
  });
  const unpriced = Object.values(models).find(({ price }) => price === undefined);
  if (settings.maxCost === undefined || unpriced === undefined) return models;
  throw new SetupError({
    problem: `--max-cost cannot be kept, since the price of ${unpriced.asTyped} is unknown.`,
    mend: `Give it in a --models file, in dollars for a million tokens: models: { "${unpriced.asTyped}": { price: { input: 1, output: 4 } } }`,
  });
}

function identityOf(settings: SharedSettings, cell: Cell, models: Models<ModelAddress>) {
  return {
    ...cell.names,
    judge_model: models.judge.name,
    max_output_tokens: models.task.maxOutputTokens ?? null,
    preset: settings.preset ?? null,
    seed_prompts_sha256: bundleDigest(cell.seedBundle),
    task_code_id: digest([cell.codeId, cell.task.contract]),
    task_options_sha256: digest(scoringOptions(cell)),
    evaluation_decoding: storedDecoding(taskDecoding(settings, models.task, "evaluation")),
  };
}

function splitSizes(text: string | undefined): Splits<number> | undefined {
  if (text === undefined) return undefined;
  const [train = 0, validation = 0, test = 0] = text.split("/").map(Number);
  return { train, validation, test };
}

function scoringOptions({ task, taskOptions }: Cell): Record<string, unknown> {
  const matters = (key: string) => task.options?.shape[key].meta()?.affectsScores !== false;
  return Object.fromEntries(Object.entries(taskOptions).filter(([key]) => matters(key)));
}
