import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { clip } from "../../../base/text.ts";
import { together } from "../../../base/waves.ts";
import { outputOf } from "../../../sandbox/backend.ts";
import { type Mount, type Outcome, stopWords } from "../../../sandbox/job.ts";
import { inScratch } from "../../../sandbox/scratch.ts";
import { checkOut } from "./git.ts";
import { FULL_DISK } from "./outage.ts";
import type { SweRow } from "./rows.ts";
import type { Site } from "./site.ts";
import { PROJECT, PROJECT_LIMITS, runScript, type Testbed } from "./testbed.ts";

const NOT_APPLIED = 97;
const NOT_WRITTEN = 98;
/** The harness's three tries. A patch that fits and still fails was stopped by the machine. */
const APPLY = `if git apply --check ~/patch; then git apply --verbose ~/patch || exit ${NOT_WRITTEN}
else git apply --verbose --reject ~/patch || patch --batch --fuzz=5 -p1 -i ~/patch || exit ${NOT_APPLIED}; fi`;
const TESTS_BEGIN = ">>>>> Start Test Output";
const COPY_MS = 600_000;
const MOST_FAULT_CHARS = 500;

/** A copy of an environment may take gigabytes, so none waits for a core. */
const onACore = pLimit(availableParallelism());

export interface TestRun {
  /** By test. One that did not run has none. */
  statuses: Record<string, string>;
  /** Why the tests gave no result, if they did not. */
  mishap?: string;
  metFullDisk?: boolean;
  log: string;
}

/** Applies a patch to a fresh copy of the project, and runs the row's tests on that. */
export async function runTests(site: Site, { input: issue, gold }: SweRow, patch: string): Promise<TestRun> {
  const { options, signal } = site;
  const [harness, testbed] = [await site.harness(), await site.testbed(issue)];
  const lines = [
    "exec 2>&1",
    ...(patch ? [APPLY] : []),
    ...(await harness.script(issue, gold, testbed.kind)),
  ];
  const limits = { ...PROJECT_LIMITS, seconds: options.testTimeout, outputBytes: 2 ** 26 };

  const outcome = await onACore(inScratch<Outcome>, options.workdirRoot, async (folder) => {
    const script = { lines, files: { patch }, online: options.testNetwork, limits, signal };
    if (testbed.kind !== "ready")
      return runScript(testbed, { ...script, mounts: await copiesOf(testbed, folder, signal) });
    const project = { from: join(folder, "project"), to: PROJECT, writable: true };
    await checkOut(await site.source(issue), project.from, signal);
    return runScript(testbed, { ...script, project });
  });

  const log = outcome.stdout;
  const stopped = stopWords(outcome, limits);
  if (stopped) return { statuses: {}, mishap: `The tests ${stopped}.`, log };
  if (outcome.exitCode === NOT_WRITTEN && !log.includes(TESTS_BEGIN))
    throw new Error(`The patch could not be written: ${clip(log.trim(), MOST_FAULT_CHARS, 0)}`);
  if (outcome.exitCode === NOT_APPLIED) return { statuses: {}, mishap: "The patch does not apply.", log };
  return { statuses: await harness.statuses(issue, gold, log), metFullDisk: FULL_DISK.test(log), log };
}

/** The harness installs the project again, and no patch may change what the next one is judged in. */
function copiesOf({ mounts }: Testbed, folder: string, signal: AbortSignal): Promise<Mount[]> {
  return together(
    mounts.map(async ({ from, to }, index) => {
      const copy = join(folder, `${index}`);
      await outputOf("cp", ["-a", "--reflink=auto", from, copy], { signal, timeout: COPY_MS });
      return { from: copy, to, writable: true };
    }),
  );
}
