import { digest } from "../base/digest.ts";
import { counted } from "../base/text.ts";
import type { Row } from "../data/row.ts";
import { type Splits, splitRows } from "../data/splits.ts";
import { type ModelAddress, taskModelAddress } from "../model/address.ts";
import { type Client, createClient } from "../model/client.ts";
import { buildCell, type Cell } from "../rollout/cell.ts";
import type { Runtime } from "../rollout/meeting.ts";
import { bundleDigest } from "../teams/bundle.ts";
import { storedDecoding, taskDecoding } from "./decoding.ts";
import { Meter } from "./meter.ts";
import type { SharedSettings } from "./options.ts";

/** What a job and a plain run both start from: a cell, its model, and someone to tell. */
export interface Workbench {
  cell: Cell;
  address: ModelAddress;
  client: Client;
  meter: Meter;
  concurrency: number;
  signal: AbortSignal;
  /** Tells apart servers that use one name for different models, without storing their URLs. */
  endpointSha256: string;
  runtime(use: "search" | "evaluation"): Runtime;
  splits(): Splits<Row[]>;
  /** All that decides how the seed prompts score on a row. No path or URL is part of it. */
  identity: ReturnType<typeof identityOf>;
}

export async function withWorkbench<Result>(
  settings: SharedSettings,
  work: (bench: Workbench) => Promise<Result>,
): Promise<Result> {
  const { concurrency, retries, signal = new AbortController().signal } = settings;
  const meter = new Meter(settings.onProgress);
  const address = taskModelAddress(settings.model, settings.baseUrl);
  const cell = await buildCell(settings, address.name);
  const client = createClient({ concurrency, retries, signal, onProgress: meter.onProgress });
  const runtime = (use: "search" | "evaluation") => ({
    cell,
    model: client.model(address),
    decoding: taskDecoding(settings, address, use),
  });
  if (runtime("evaluation").decoding.temperature === 0 && cell.team.roles.some(({ members }) => members)) {
    meter.notify(
      "At temperature 0 the members of this team will mostly say the same. Try --temperature 0.7.",
    );
  }
  try {
    return await work({
      cell,
      address,
      client,
      meter,
      concurrency,
      signal,
      endpointSha256: digest(address),
      runtime,
      splits: () =>
        splitRows(cell.rows, { sizes: splitSizes(settings.splits), ids: cell.task.splits }, meter.notify),
      identity: identityOf(settings, cell, address),
    });
  } finally {
    await client.close();
  }
}

function identityOf(settings: SharedSettings, cell: Cell, address: ModelAddress) {
  return {
    ...cell.names,
    preset: settings.preset ?? null,
    seed_prompts_sha256: bundleDigest(cell.seedBundle),
    task_code_id: digest([cell.codeId, cell.task.contract]),
    task_options_sha256: digest(cell.taskOptions),
    evaluation_decoding: storedDecoding(taskDecoding(settings, address, "evaluation")),
  };
}

function splitSizes(text: string | undefined): Splits<number> | undefined {
  if (text === undefined) return undefined;
  const [train = 0, validation = 0, test = 0] = text.split("/").map(Number);
  return { train, validation, test };
}

export function rowsDigest(rows: readonly Row[]): string {
  return digest(rows.map(({ id, input, gold }) => digest([id, input, gold])));
}

/** Tuned prompts may quote rows as demos, answers and all. A score on those rows flatters them. */
export function warnOfQuotedRows({ cell, meter }: Workbench, rows: readonly Row[]): void {
  const lines = new Set(Object.values(cell.seedBundle.roles).flatMap((prompt) => prompt.split("\n")));
  const quoted = rows.filter(
    ({ input }) => typeof input === "string" && input.split("\n").every((line) => lines.has(line)),
  );
  if (quoted.length === 0) return;
  meter.notify(
    `The prompts quote ${counted(quoted.length, "row")} that they are scored on, so the score is too kind. Score them on the test rows of the job that wrote them.`,
  );
}
