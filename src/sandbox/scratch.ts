import { existsSync, readlinkSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join, resolve } from "node:path";
import { cacheDir } from "../base/cache-dir.ts";
import { digest } from "../base/digest.ts";
import { outputOf } from "./backend.ts";

const REMOVAL_MS = 600_000;
const PIDS = "/proc/self/ns/pid";
/** Machines and containers may share a folder, and a process's id means something only on its own. */
const PREFIX = `teamtune-${digest([hostname(), existsSync(PIDS) && readlinkSync(PIDS)]).slice(0, 8)}-`;

const usualRoot = () => join(cacheDir(), "scratch");

/** A private folder that bears this process's id, unless it is given a name to be kept under. */
export async function scratchFolder(root = usualRoot(), keptAs?: string): Promise<string> {
  await mkdir(root, { recursive: true });
  return mkdtemp(resolve(root, keptAs ? `${keptAs}-` : `${PREFIX}${process.pid}-`));
}

export async function inScratch<Result>(
  root: string | undefined,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const folder = await scratchFolder(root);
  return work(folder).finally(() => remove(folder));
}

/** Makes a folder of the cache, if it is missing. It appears whole or not at all, whoever else is making it. */
export async function cachedFolder(
  path: string,
  make: (folder: string) => Promise<unknown>,
): Promise<string> {
  if (existsSync(path)) return path;
  await inScratch(undefined, async (scratch) => {
    const made = join(scratch, "made");
    await mkdir(made);
    await make(made);
    await mkdir(dirname(path), { recursive: true });
    await rename(made, path).catch((error) => existsSync(path) || Promise.reject(error));
  });
  return path;
}

/** Removes what processes that have died left behind. */
export async function sweep(root = usualRoot()): Promise<void> {
  for (const name of await readdir(root).catch(() => [])) {
    if (name.startsWith(PREFIX) && hasDied(Number.parseInt(name.slice(PREFIX.length), 10)))
      await remove(resolve(root, name)).catch(() => {});
  }
}

export async function remove(folder: string): Promise<void> {
  // Node's own takes several times as long over an environment's many files.
  const erase = () => outputOf("rm", ["-rf", folder], { timeout: REMOVAL_MS });
  // A command may have taken the permissions off a folder.
  await erase().catch(() => outputOf("chmod", ["-R", "u+rwX", folder], {}).then(erase));
}

function hasDied(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
