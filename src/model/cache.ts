import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "libsql";
import { cacheDir } from "../base/cache-dir.ts";
import { messageOf } from "../base/errors.ts";
import type { Notify } from "../base/progress.ts";

/** How long to wait for another process that is writing. */
const BUSY_TIMEOUT_MS = 10_000;

/** Values by key. Losing them loses nothing but money. */
export interface Cache {
  get<Value>(key: string): Value | undefined;
  set(key: string, value: unknown): void;
  close(): void;
}

export const NO_CACHE: Cache = { get: () => undefined, set() {}, close() {} };

/** One SQLite file that all jobs and processes share. If it fails, the work goes on without it. */
export function openCache(notify: Notify): Cache {
  const path = join(cacheDir(), "replies.sqlite");
  function attempt<T>(use: () => T): T | undefined {
    try {
      return use();
    } catch (error) {
      notify(`The reply cache cannot be used (${messageOf(error)}). Delete ${path} if this recurs.`);
      return undefined;
    }
  }

  return (
    attempt((): Cache => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      const database = new Database(path);
      database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
      useWriteAheadLog(database);
      database.exec("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, value TEXT NOT NULL)");
      const read = database.prepare("SELECT value FROM replies WHERE key = ?");
      const write = database.prepare("INSERT OR REPLACE INTO replies (key, value) VALUES (?, ?)");
      return {
        get: (key) =>
          attempt(() => {
            const row = read.get(key) as { value: string } | undefined;
            return row && JSON.parse(row.value);
          }),
        set: (key, value) => void attempt(() => write.run(key, JSON.stringify(value))),
        close: () => void attempt(() => database.close()),
      };
    }) ?? NO_CACHE
  );
}

/** SQLite does not wait for this switch. If it is busy, another process is making the same one. */
function useWriteAheadLog(database: Database.Database): void {
  try {
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "SQLITE_BUSY") throw error;
  }
}
