import { existsSync } from "node:fs";
import { join } from "node:path";
import { SetupError } from "../base/errors.ts";
import { promptsOf } from "../teams/bundle.ts";
import type { Evaluation } from "./evaluation.ts";
import type { JobPlan } from "./job.ts";
import type { Launch } from "./launch.ts";
import type { Selection } from "./selection.ts";
import { FILES } from "./store/layout.ts";
import { readSealed } from "./store/sealed.ts";
import type { TestOutcome } from "./test-phase.ts";

export type FinishedJob = Awaited<ReturnType<typeof readFinishedJob>>;

/** Only reads, so it needs no lock and works on a read-only copy. */
export async function readFinishedJob(folder: string) {
  const manifest = await readSealed<JobPlan["manifest"] & { launch?: Launch }>(join(folder, FILES.job));
  if (!manifest) {
    throw new SetupError({
      problem: existsSync(folder) ? `${folder} holds no job.` : `There is no folder ${folder}.`,
      mend: "Give the --out folder of teamtune optimize.",
    });
  }
  const selection = await readSealed<Selection>(join(folder, FILES.selection));
  const test = await readSealed<TestOutcome>(join(folder, FILES.test));
  if (!selection || !test) {
    throw new SetupError({
      problem: `The job in ${folder} has not finished.`,
      mend: "Run its optimize command again, with no --phase.",
    });
  }
  const prompts = promptsOf(selection.deployed_bundle);
  return { folder, manifest, selection, test, prompts, verdict: test.verdict };
}

/** The prompt of each role, as a finished job tested it. They are the seed prompts if nothing beat those. */
export async function loadPrompts(folder: string): Promise<Record<string, string>> {
  return (await readFinishedJob(folder)).prompts;
}

/** The records of the test rows, under the seed prompts or the deployed ones. */
export async function testEvaluation(folder: string, test: TestOutcome, side: "baseline" | "deployed") {
  const file = join(folder, FILES.evaluations, `${test[`${side}_evaluation_id`]}.json`);
  return readSealed<Evaluation & { identity: { rows_sha256: string } }>(file);
}
