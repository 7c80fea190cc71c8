import { accessSync, constants } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Notify } from "../base/progress.ts";
import { tryLock } from "../protocol/store/lock.ts";
import { onDisk } from "../protocol/store/sealed.ts";
import type { ExternalTask } from "./task.ts";

const LOCK = ".teamtune-lock";
const POLL_MS = 200;

/**
 * Waits until no other run works in the task's folder, and gives the way to let go. A task names its own files,
 * and "the newest" may be anyone's. The lock lies in that folder, which is all that any two runs surely share.
 */
export async function takeTurn(task: ExternalTask, outputs: string, signal: AbortSignal, notify: Notify) {
  const folder = [task.folder, task.root].find(isWritable) ?? join(outputs, ".locks", task.name);
  for (;;) {
    const release = await onDisk(folder, async () => {
      await mkdir(folder, { recursive: true });
      return tryLock(join(folder, LOCK));
    });
    if (release) return { folder, release };
    notify(`Waiting for another run that works in ${folder}.`);
    // Two that collide may both be turned away, and must not collide again.
    await sleep(POLL_MS * (0.5 + Math.random()), undefined, { signal });
  }
}

function isWritable(folder: string): boolean {
  try {
    accessSync(`${folder}/.`, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
