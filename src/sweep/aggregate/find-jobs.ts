import { existsSync } from "node:fs";
import { readdir, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, SetupError } from "../../base/errors.ts";
import { isFolder } from "../../base/files.ts";
import type { JobPlan } from "../../protocol/job.ts";
import type { StoredResult } from "../../protocol/job-result.ts";
import { FILES } from "../../protocol/store/layout.ts";
import { readSealed } from "../../protocol/store/sealed.ts";

const NEVER_ENTERED = ["node_modules", ".git"];

type Manifest = JobPlan["manifest"];
export type FoundJob = StoredResult & { folder: string };
export type UnfinishedJob = Pick<Manifest, "cell" | "protocol_conformant"> & { folder: string };

/** All that lies under the roots, each thing once, however many ways lead to it. */
export async function findJobs(roots: readonly string[], signal?: AbortSignal) {
  const jobs: FoundJob[] = [];
  const unfinished: UnfinishedJob[] = [];
  const skipped: { path: string; reason: string }[] = [];
  let runs = 0;
  const seen = new Set<string>();

  async function once(path: string, read: (path: string) => Promise<void>): Promise<void> {
    signal?.throwIfAborted();
    try {
      const real = await realpath(path);
      if (seen.size < seen.add(real).size) await read(path);
    } catch (error) {
      signal?.throwIfAborted();
      skipped.push({ path, reason: error instanceof SetupError ? error.problem : `${messageOf(error)}.` });
    }
  }

  async function readResult(path: string): Promise<void> {
    const result = await readSealed<StoredResult>(path);
    if (result?.schema !== "mas-promptbench-job-result")
      throw new Error(`${path} is not the result of a job`);
    const folder = dirname(path);
    // A stored result may leave it to job.json to say what its job was.
    const manifest = result.identity ? undefined : await manifestIn(folder);
    const described = manifest?.cell_id === result.cell_id ? manifest : result;
    jobs.push({ ...result, identity: described.identity, scorer_id: described.scorer_id, folder });
  }

  async function readFolder(folder: string): Promise<void> {
    const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) =>
      a.name < b.name ? -1 : 1,
    );
    const holds = (file: string) => entries.some(({ name }) => name === file);
    if (holds(FILES.run)) runs++;
    if (holds(FILES.result)) await once(join(folder, FILES.result), readResult);
    else if (holds(FILES.job)) {
      const manifest = await manifestIn(folder);
      if (manifest) unfinished.push({ ...manifest, folder });
    }
    for (const entry of entries.filter(({ name }) => !NEVER_ENTERED.includes(name))) {
      const path = join(folder, entry.name);
      if (entry.isDirectory() || (entry.isSymbolicLink() && isFolder(path))) await once(path, readFolder);
    }
  }

  for (const root of roots) {
    if (!existsSync(root))
      throw new SetupError({ problem: `There is no folder ${root}.`, mend: "Check the path." });
    await once(root, isFolder(root) ? readFolder : readResult);
  }
  return { jobs, unfinished, skipped, runs };
}

function manifestIn(folder: string): Promise<Manifest | undefined> {
  return readSealed<Manifest>(join(folder, FILES.job)).catch(() => undefined);
}
