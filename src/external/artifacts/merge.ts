import { canonicalJson } from "../../base/digest.ts";
import type { Notify } from "../../base/progress.ts";
import { picked } from "../../base/records.ts";
import { counted } from "../../base/text.ts";
import type { Stage } from "../task.ts";
import { type Artifact, type Artifacts, recorded, standing } from "./record.ts";
import { isWithin, nativeFile, realPath } from "./snapshot.ts";

/**
 * Lays an attempt's artifacts over the earlier ones. An earlier one stays on record, but stands only if it cannot
 * pass for something that it is not: the result of this attempt, or the scores of other generations.
 */
export function merged(
  earlier: Artifacts,
  fresh: Artifacts,
  { attempt, tried, warn }: { attempt: number; tried: readonly Stage[]; warn: Notify },
): Artifacts {
  const all = { ...earlier, ...fresh };
  if (all.inference && all.eval) {
    [all.inference, all.eval] = [
      subtracted(all.inference, "eval", all.eval, warn),
      subtracted(all.eval, "inference", all.inference, warn),
    ];
  }
  const isNewInference = fresh.inference
    ? contentOf(all.inference) !== contentOf(earlier.inference)
    : tried.includes("inference");
  for (const [stage, artifact] of recorded(all)) {
    if (fresh[stage] || !standing(artifact) || !(isNewInference || tried.includes(stage))) continue;
    all[stage] = { ...artifact, superseded_by: attempt };
    warn(
      `The earlier ${stage} output no longer counts. It is kept in ${artifact.snapshot ?? artifact.native_path}.`,
    );
  }
  const [was, is] = [standing(earlier.eval)?.judge_model, fresh.eval?.judge_model];
  if (was && is && was !== is)
    warn(`The scores of ${is} replace those of ${was}, which are kept in ${earlier.eval?.snapshot}.`);
  return all;
}

function contentOf(artifact: Artifact | undefined): string {
  return canonicalJson(picked(artifact?.sha256 ?? {}, artifact?.files ?? []));
}

/** A directory gives up the files of the other kind's artifact, where that lies within it. */
function subtracted(artifact: Artifact, kind: Stage, other: Artifact, warn: Notify): Artifact {
  if (artifact.native_type !== "directory") return artifact;
  const [outer, inner] = [realPath(artifact.native_path), realPath(other.native_path)];
  if (outer === inner) warn(`${outer} is announced for both stages, so the parser gets each file twice.`);
  if (isWithin(inner, outer)) return artifact;
  const isClaimed = (file: string) => isWithin(inner, realPath(nativeFile(artifact, file)));
  const { files = [], excluded = [] } = artifact;
  const claimed = files.filter(isClaimed);
  if (claimed.length === 0) return artifact;
  warn(
    `${outer} also holds ${counted(claimed.length, "file")} of the ${kind} artifact, which is read only as that.`,
  );
  return {
    ...artifact,
    files: files.filter((file) => !isClaimed(file)),
    excluded: [...excluded, ...claimed.map((file) => ({ file, claimed_by: kind }))],
  };
}
