import { existsSync } from "node:fs";
import { copyFile, mkdir, readdir, readFile, rm } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { groupBy, mean } from "../base/lists.ts";
import { type Notify, notifier } from "../base/progress.ts";
import type { CostCap } from "../model/cost-cap.ts";
import { Account, type AccountLine } from "../protocol/account.ts";
import { Meter } from "../protocol/meter.ts";
import { Journal } from "../protocol/store/journal.ts";
import { FILES } from "../protocol/store/layout.ts";
import { lockFolder } from "../protocol/store/lock.ts";
import { onDisk } from "../protocol/store/sealed.ts";
import { METADATA, type TaskRow } from "../protocol/table/entry.ts";
import { tidy } from "../stats/evidence.ts";
import type { AdapterCall } from "./adapter.ts";
import { Authors } from "./artifacts/authors.ts";
import { EARLIER_INFERENCE, earlierInference } from "./artifacts/earlier-inference.ts";
import { unlink } from "./artifacts/links.ts";
import { SIDECAR } from "./artifacts/markers.ts";
import { ATTEMPTS, attemptFolder, readMetadata, standing } from "./artifacts/record.ts";
import { attempt } from "./attempt.ts";
import { countsOf } from "./models/mishaps.ts";
import type { ExternalSettings, Watcher } from "./options.ts";
import { settle } from "./settle.ts";
import { stagesOf } from "./task.ts";
import { takeTurn } from "./turn-taking.ts";

interface Means extends Watcher {
  settings: ExternalSettings;
  /** One for all the tasks of a command. */
  costCap: CostCap | undefined;
}

/** Runs one task into its folder of the shared table. A fault after the adapter started is given, not thrown. */
export async function runTask(call: AdapterCall, means: Means) {
  const { settings, signal, onProgress, costCap } = means;
  const { task, directory, folder } = call;
  const turn = await takeTurn(task, settings.outputs, signal, notifier(onProgress));
  const closers: (() => unknown)[] = [turn.release];
  try {
    await onDisk(folder, () => mkdir(join(folder, ATTEMPTS), { recursive: true }));
    closers.push(await lockFolder(folder));
    const journal = await Journal.open<AccountLine>(join(folder, ATTEMPTS, FILES.account));
    closers.push(() => journal.close());
    const all = [directory.model, directory.judge].map((name) => directory.address(name));
    const account = new Account(new Meter(onProgress), { all, ofTeam: [] }, costCap);
    account.keepIn(journal);
    return await runInFolder(call, means, account, await Authors.open(turn.folder));
  } finally {
    for (const close of closers.reverse()) await close();
  }
}

async function runInFolder(call: AdapterCall, means: Means, account: Account, authors: Authors) {
  const { settings, signal } = means;
  const { folder, mode } = call;
  const notices = new Set<string>();
  const warn: Notify = (text) => {
    if (!notices.has(text)) means.onProgress({ kind: "notice", text });
    notices.add(text);
  };
  const earlier = await readMetadata(folder);
  const scratch = resolve(settings.outputs, ".scratch", relative(settings.outputs, folder));
  const inference = mode === "eval" ? standing(earlier?.artifacts.inference) : undefined;
  const toScore = inference?.exists
    ? await earlierInference(call, inference, authors, join(scratch, ".inference"))
    : undefined;

  const numbers = (await readdir(join(folder, ATTEMPTS))).map(Number).filter(Number.isInteger);
  const number = Math.max(earlier?.attempt ?? 0, ...numbers) + 1;
  const own = join(folder, attemptFolder(number));
  await onDisk(folder, async () => {
    await mkdir(own);
    await rm(join(folder, SIDECAR), { force: true });
    // An adapter that wrote through an old link would change our copy.
    for (const stage of stagesOf(mode)) await unlink(folder, stage);
  });
  const ended = await sparingOurFiles(folder, own, warn, () =>
    attempt(call, {
      ...{ ...means, account, log: join(own, "adapter.log") },
      env: { TEAMTUNE_SCRATCH: scratch, [EARLIER_INFERENCE]: toScore },
    }),
  );
  const { rows, fault } = await settle(call, ended, { number, earlier, authors, settings, signal, warn });

  const { paid, notices: ofModels } = account.statement();
  const bill = { usage: ended.usage, paid, notices: [...ofModels, ...notices] };
  const { failed_calls } = countsOf(ended.mishaps);
  return { fault, facts: { ...tally(rows), failed_calls, ...bill, log: relative(".", ended.log) } };
}

/** The adapter may write into the run's folder, where two names are ours. */
async function sparingOurFiles<T>(
  folder: string,
  own: string,
  warn: Notify,
  work: () => Promise<T>,
): Promise<T> {
  const metadata = () => readFile(join(folder, METADATA), "utf8").catch(() => undefined);
  const before = await metadata();
  const result = await work();
  await onDisk(own, () => mkdir(own, { recursive: true }));
  if (!existsSync(join(folder, ATTEMPTS, FILES.account)))
    warn(
      `The adapter emptied ${folder}, and with it the bill and any earlier attempt. Give it a folder within.`,
    );
  if (![before, undefined].includes(await metadata())) {
    await onDisk(own, () => copyFile(join(folder, METADATA), join(own, METADATA)));
    warn(`The name ${METADATA} is teamtune's, so the adapter's file is kept in ${own}.`);
  }
  return result;
}

/** A score means nothing without its metric, so there is no mean over all. */
function tally(rows: readonly TaskRow[]) {
  const scored = rows.filter(({ eval_score }) => eval_score !== null);
  const numeric = scored.filter(({ eval_score }) => typeof eval_score !== "string");
  const meanOf = (group: TaskRow[]) => tidy(mean(group.map(({ eval_score }) => Number(eval_score))));
  const metrics = [...groupBy(numeric, ({ metric }) => metric ?? "")].map(
    ([name, group]) => [name, { n: group.length, mean: meanOf(group) }] as const,
  );
  return { n: rows.length, unscored: rows.length - scored.length, metrics: Object.fromEntries(metrics) };
}
