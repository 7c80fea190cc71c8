import { lstatSync } from "node:fs";
import { readdir, rm, symlink } from "node:fs/promises";
import { extname, join, resolve } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { writeWhole } from "../../protocol/store/sealed.ts";
import type { Stage } from "../task.ts";
import { type Artifact, standing } from "./record.ts";

const linkStem = (stage: Stage) => `${stage}_output`;
const POINTER = ".path";

/** Only links go. A real file of such a name is one that the adapter wrote into its --output-dir. */
export async function unlink(runFolder: string, stage: Stage): Promise<void> {
  for (const entry of await readdir(runFolder, { withFileTypes: true })) {
    const isLink = entry.isSymbolicLink() || entry.name === linkStem(stage) + POINTER;
    if (isLink && entry.name.startsWith(linkStem(stage))) await rm(join(runFolder, entry.name));
  }
}

/** Points `<kind>_output` at our copy, by a relative path, so that the folder can be moved. */
export async function linked(runFolder: string, stage: Stage, artifact: Artifact): Promise<Artifact> {
  await unlink(runFolder, stage);
  const { snapshot, native_type, native_path, files = [] } = artifact;
  if (!artifact.exists || !standing(artifact) || artifact.files?.length === 0)
    return { ...artifact, link: null, link_type: "missing" };
  const isFile = native_type === "file";
  const link = linkStem(stage) + (isFile ? extname(native_path) : "");
  const target = snapshot === undefined ? native_path : join(snapshot, isFile ? (files[0] ?? "") : "");
  if (lstatSync(join(runFolder, link), { throwIfNoEntry: false }))
    return { ...artifact, link, link_type: "blocked" };
  try {
    await symlink(target, join(runFolder, link));
    return { ...artifact, link, link_type: "symlink" };
  } catch (error) {
    await writeWhole(join(runFolder, linkStem(stage) + POINTER), `${resolve(runFolder, target)}\n`);
    return {
      ...artifact,
      link: linkStem(stage) + POINTER,
      link_type: "reference",
      link_error: messageOf(error),
    };
  }
}
