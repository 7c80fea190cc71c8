import { existsSync } from "node:fs";
import { chmod, cp } from "node:fs/promises";
import { basename, join } from "node:path";
import { SetupError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import type { ExternalTask } from "../task.ts";
import type { Artifact } from "./record.ts";
import { hashOf, nativeFile } from "./snapshot.ts";
import { storedFiles } from "./stored-files.ts";

export const EARLIER_INFERENCE = "TEAMTUNE_INFERENCE_ARTIFACT";

/**
 * The path that `--eval-only` is to score. Where another run has since written over the task's own file, it is a
 * fresh copy in `spare`. An adapter that would not look there would score that other run, and is refused.
 */
export async function earlierInference(
  task: ExternalTask,
  runFolder: string,
  artifact: Artifact,
  spare: string,
) {
  const { native_path, files = [], sha256 } = artifact;
  let changed: string | undefined;
  for (const file of sha256 ? files : []) {
    const path = nativeFile(artifact, file);
    if (!existsSync(path) || (await hashOf(path)) !== sha256?.[file]) changed ??= path;
  }
  if (changed === undefined) return native_path;
  if (!(await readText(task.adapter)).includes(EARLIER_INFERENCE)) {
    throw new SetupError({
      problem: `${changed} is no longer what this run generated.`,
      mend: `Run both stages again, which costs nothing for replies in the cache; or have the adapter read $${EARLIER_INFERENCE}.`,
    });
  }
  const restored = { ...artifact, native_path: join(spare, basename(native_path)) };
  for (const [index, { path }] of (await storedFiles(runFolder, task.root, artifact)).entries()) {
    const copy = nativeFile(restored, files[index] ?? "");
    await cp(path, copy);
    await chmod(copy, 0o600);
  }
  return restored.native_path;
}
