import { join } from "node:path";
import Database from "libsql";
import { SetupError } from "../../base/errors.ts";
import { onDisk } from "./sealed.ts";

export const LOCK_FILE = ".lock";

/**
 * Takes a lock for this process and returns the way to let go, or undefined if another holds it. The lock is
 * SQLite's, which the system frees the moment that its holder dies, so a killed job can resume at once.
 */
export function tryLock(file: string): (() => void) | undefined {
  const database = new Database(file);
  try {
    database.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if ((error as NodeJS.ErrnoException).code === "SQLITE_BUSY") return undefined;
    throw error;
  }
  return () => {
    database.exec("ROLLBACK");
    database.close();
  };
}

export async function lockFolder(folder: string): Promise<() => void> {
  const release = await onDisk(folder, async () => tryLock(join(folder, LOCK_FILE)));
  if (release) return release;
  throw new SetupError({
    problem: `Another teamtune process is working in ${folder}.`,
    mend: "Wait for it to end, or choose another --out.",
  });
}
