import { digest } from "../base/digest.ts";
import { PausedError, SetupError } from "../base/errors.ts";
import { mean } from "../base/lists.ts";
import { flagOf, quote } from "../base/text.ts";
import { parseOptions } from "../base/validate.ts";
import { wave } from "../base/waves.ts";
import type { Row } from "../data/row.ts";
import { totalUsage } from "../model/usage.ts";
import type { RolloutRecord } from "../rollout/record.ts";
import { type Interval, tidy } from "../stats/evidence.ts";
import { wilsonInterval } from "../stats/wilson.ts";
import { dryRun, type Plan } from "./dry-run.ts";
import { storedBundle } from "./job.ts";
import { type RunOptions, RunSchema, type RunSettings } from "./options.ts";
import { candidateOf, type Mishaps, mishaps, nothingScored, openRecorder } from "./recorder.ts";
import { rowsDigest, warnOfQuotedRows } from "./scored-rows.ts";
import { pairedSeeds } from "./seeds.ts";
import { type Bill, byRole, spendingOf } from "./spending.ts";
import { type Folder, inFolder } from "./store/folder.ts";
import { FILES } from "./store/layout.ts";
import { defaultFolder } from "./store/manifest.ts";
import { FORMAT_VERSION, writeLines, writeSealed } from "./store/sealed.ts";
import { type Workbench, withWorkbench } from "./workbench.ts";

export interface RunResult extends Bill {
  /** `paused` when an outage kept some rows from running. The same call tries those again. */
  status: "completed" | "paused";
  /** Rows asked for. */
  n: number;
  /** Over the rows that have a score; null when none has. */
  mean: number | null;
  ci95: Interval | null;
  /** Rows with no score, from an outage or a fault in the task's code. */
  failed: number;
  mishaps: Mishaps;
  /** The cause of the pause and its mend. */
  error: string | null;
  out: string;
}

/** Beyond the rows in flight, this many more must fail in a row before the endpoint counts as down. */
const SPARE_OUTAGES = 4;

/** Scores one set of prompts on a task's rows. */
export function run(options: RunOptions & { dryRun?: false }): Promise<RunResult>;
export function run(options: RunOptions & { dryRun: true }): Promise<Plan>;
export function run(options: RunOptions): Promise<RunResult | Plan>;
export async function run(options: RunOptions): Promise<RunResult | Plan> {
  const settings = parseOptions(RunSchema, options, flagOf);
  return withWorkbench(settings, async (bench): Promise<RunResult | Plan> => {
    const rows = chosenRows(bench, settings);
    if (settings.dryRun) return dryRun(bench, { rows: { all: rows }, rollouts: rows.length, reflections: 0 });
    warnOfQuotedRows(bench, rows);
    const identity = { ...bench.identity, seed: settings.seed, rows_sha256: rowsDigest(rows) };
    const id = digest(identity).slice(0, 24);
    const manifest = {
      cell_id: id,
      identity,
      endpoint_sha256: bench.endpointSha256,
      bundle: storedBundle(bench.cell.seedBundle),
    };
    const out = settings.out ?? (await defaultFolder(`${identity.task}-run`, "run", manifest));
    return inFolder(out, "run", manifest, bench.meter.notify, async (folder) =>
      summarize(bench, folder, rows, await runRows(bench, folder, rows, settings.seed)),
    );
  });
}

function chosenRows(bench: Workbench, { split, splits, only, offset, limit }: RunSettings): Row[] {
  if (splits !== undefined && split === undefined) {
    bench.meter.notify("--splits has no effect on a run of all rows. Add --split test to run one split.");
  }
  const pool = split ? bench.splits()[split] : bench.cell.rows;
  const wanted = new Set(only);
  const named = only ? pool.filter(({ id }) => wanted.delete(id)) : pool;
  const [unknown] = wanted;
  if (unknown !== undefined) {
    throw new SetupError({
      problem: `There is no row ${quote(unknown)} to run.`,
      mend: "Check the ids of --only.",
    });
  }
  const rows = named.slice(offset, limit && offset + limit);
  if (rows.length > 0) return rows;
  throw new SetupError({ problem: `--offset ${offset} skips all ${named.length} rows.`, mend: "Lower it." });
}

/** An outage on one row does not stop the others, unless nothing at all gets through. */
async function runRows(bench: Workbench, folder: Folder, rows: Row[], seed: number) {
  const runtime = bench.runtime("evaluation");
  const recorder = await openRecorder(bench, folder, { file: [FILES.records], phase: "run", runtime });
  await bench.account.open(folder);
  const candidate = candidateOf(bench.cell.seedBundle);
  const seeds = pairedSeeds(seed);
  const scored = { rows: 0, total: 0 };
  let outages: PausedError[] = [];

  bench.meter.begin("run", rows.length);
  return wave(rows, bench.concurrency, async (row): Promise<RolloutRecord | PausedError> => {
    const trial = { candidate, row, seed: seeds.evaluation("", row.id) };
    const down = outages[bench.concurrency + SPARE_OUTAGES - 1];
    const resumed = recorder.recalled(trial) !== undefined;
    if (down && !resumed) return down;
    try {
      const record = await recorder.record(trial);
      if (!resumed) outages = [];
      if (record.score !== null) {
        scored.total += record.score;
        bench.meter.score(scored.total / ++scored.rows);
      }
      return record;
    } catch (error) {
      if (!(error instanceof PausedError)) throw error;
      outages.push(error);
      return error;
    }
  });
}

async function summarize(
  bench: Workbench,
  folder: Folder,
  rows: Row[],
  endings: (RolloutRecord | PausedError)[],
): Promise<RunResult> {
  const outage = endings.find((ending) => ending instanceof PausedError);
  const records = endings.flatMap((ending) => (ending instanceof PausedError ? [] : [ending]));
  const scores = records.flatMap(({ score }) => score ?? []);
  if (scores.length === 0 && !outage) throw nothingScored(records[0]);

  const predictions = endings.map((ending, index) => ({
    format_version: FORMAT_VERSION,
    id: rows[index]?.id,
    gold: rows[index]?.gold,
    ...prediction(ending),
  }));
  await writeLines(folder.file(FILES.predictions), predictions);
  const usage_by_role = byRole(spendingOf(records));
  const summary = {
    status: outage ? ("paused" as const) : ("completed" as const),
    n: rows.length,
    mean: scores.length > 0 ? tidy(mean(scores)) : null,
    ci95: scores.length > 0 ? wilsonInterval(mean(scores), scores.length) : null,
    failed: rows.length - scores.length,
    mishaps: mishaps(records),
    usage: totalUsage(Object.values(usage_by_role)),
    usage_by_role,
    ...bench.account.statement(),
    error: outage?.message ?? null,
  };
  await writeSealed(folder.file(FILES.summary), "run-summary", summary);
  return { ...summary, out: folder.path };
}

function prediction(ending: RolloutRecord | PausedError) {
  if (ending instanceof PausedError) return { answer: null, score: null, error: ending.problem };
  const { answer, score, error, feedback, final_output, stop_reason, notices, usage, latency_seconds } =
    ending;
  return {
    answer,
    score,
    error,
    feedback,
    metrics: ending.metrics,
    details: ending.details,
    final_output,
    stop_reason,
    notices,
    usage,
    latency_s: latency_seconds,
  };
}
