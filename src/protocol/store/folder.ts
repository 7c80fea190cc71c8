import { existsSync } from "node:fs";
import { mkdir, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import type { Notify } from "../../base/progress.ts";
import { Journal } from "./journal.ts";
import { FILES } from "./layout.ts";
import { LOCK_FILE, lockFolder } from "./lock.ts";
import { type Kind, type Manifest, storedManifest } from "./manifest.ts";
import { onDisk, type Sealed, writeSealed } from "./sealed.ts";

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
  kind: Kind,
  wanted: Stored,
  notify: Notify,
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
    if (stored) notify(`Going on from ${path}. What is finished there is read back, not run again.`);
    if (stored && stored.endpoint_sha256 !== wanted.endpoint_sha256) {
      notify("That work began at another URL. If this one serves a different model, use a new --out.");
    }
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
