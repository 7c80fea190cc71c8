import { existsSync } from "node:fs";
import { mkdir, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { canonicalJson } from "../../base/digest.ts";
import { SetupError } from "../../base/errors.ts";
import { Journal } from "./journal.ts";
import { LOCK_FILE, lockFolder } from "./lock.ts";
import { onDisk, readSealed, type Sealed, writeSealed } from "./sealed.ts";

/** Everything that teamtune writes at the top of a folder. */
export const FILES = {
  job: "job.json",
  search: "optimization",
  optimization: "optimization.json",
  evaluations: "evaluations",
  selection: "selection.json",
  prompts: "prompts",
  test: "test.json",
  result: "result.json",
  run: "run.json",
  records: "records.jsonl",
  predictions: "predictions.jsonl",
  summary: "summary.json",
};

/** What a folder is for. Work resumes there only if its `identity` is the same. */
export interface Manifest {
  cell_id: string;
  identity: object;
}

export interface Folder<Stored extends Manifest = Manifest> {
  path: string;
  /** As it was first stored, so that ids stay the same when a later release resumes the work. */
  manifest: Sealed<Stored>;
  file(...names: string[]): string;
  /** Open until the folder is let go. */
  journal<Entry extends object>(...names: string[]): Promise<Journal<Entry>>;
  /** Called once something was paid for. Until then, a failure leaves no new folder behind. */
  keep(): void;
}

/** Does `work` in a folder that this process alone holds, and that is new or already holds the same work. */
export async function inFolder<Stored extends Manifest, Result>(
  path: string,
  kind: "job" | "run",
  wanted: Stored,
  work: (folder: Folder<Stored>) => Promise<Result>,
): Promise<Result> {
  // Looked at before the lock too, so that not even the lock's file lands in a stranger's folder.
  if (!existsSync(join(path, LOCK_FILE))) await storedManifest(path, kind, wanted);
  const madeFolder = await onDisk(path, () => mkdir(path, { recursive: true }));
  const release = await lockFolder(path);
  const journals: { close(): Promise<void> }[] = [];
  const file = (...names: string[]) => join(path, ...names);
  let disposable = false;
  try {
    const stored = await storedManifest(path, kind, wanted);
    disposable = stored === undefined;
    const result = await work({
      path,
      manifest: stored ?? (await writeSealed(file(FILES[kind]), kind, wanted)),
      file,
      async journal<Entry extends object>(...names: string[]) {
        const journal = await Journal.open<Entry>(file(...names));
        journals.push(journal);
        return journal;
      },
      keep() {
        disposable = false;
      },
    });
    disposable = false;
    return result;
  } finally {
    await Promise.all(journals.map((journal) => journal.close()));
    // Otherwise the mended command would be refused as another job.
    const own = disposable ? Object.values(FILES) : [];
    for (const name of own) await rm(file(name), { recursive: true, force: true });
    release();
    if (disposable) await rm(file(LOCK_FILE), { force: true });
    if (disposable && madeFolder) await rmdir(path).catch(() => {});
  }
}

async function storedManifest<Stored extends Manifest>(path: string, kind: "job" | "run", wanted: Stored) {
  const stored = await readSealed<Stored>(join(path, FILES[kind]));
  const mend = "Choose another --out; nothing there was changed.";
  if (stored === undefined) {
    const taken = Object.values(FILES).find((name) => existsSync(join(path, name)));
    if (taken === undefined) return undefined;
    throw new SetupError({ problem: `${path} holds other work (${taken}).`, mend });
  }
  const changed = differences(stored.identity, wanted.identity, "");
  if (changed.length === 0) return stored;
  throw new SetupError({
    problem: `${path} holds another ${kind}: ${changed.slice(0, 3).join("; ")}.`,
    mend,
  });
}

/** Only what was stored is compared, so a setting that a later release adds does not lock old work out. */
function differences(stored: unknown, wanted: unknown, name: string): string[] {
  if (isObject(stored) && isObject(wanted)) {
    return Object.keys(stored).flatMap((key) =>
      differences(stored[key], wanted[key], name ? `${name}.${key}` : key),
    );
  }
  const [was, is] = [canonicalJson(stored), canonicalJson(wanted)];
  if (was === is) return [];
  const hashed = /^(.*)_(?:sha256|hash|id)$/.exec(name)?.[1];
  return [hashed ? `a change in the ${hashed.replaceAll("_", " ")}` : `${name} was ${was}, not ${is}`];
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A folder name that stays the same for the same work, so that the same command resumes it. */
export function defaultFolder(...parts: string[]): string {
  return join("runs", parts.join("-").replace(/[^\p{L}\p{N}_-]+/gu, "_"));
}
