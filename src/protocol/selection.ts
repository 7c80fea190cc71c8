import { digest } from "../base/digest.ts";
import { fold } from "../base/text.ts";
import { tidy } from "../stats/evidence.ts";
import { promptsOf } from "../teams/bundle.ts";
import { type Contest, contest, meanOf } from "./evaluation.ts";
import type { Job } from "./job.ts";
import type { Optimization } from "./search-phase.ts";
import { FILES } from "./store/layout.ts";
import { writeSealed, writeWhole } from "./store/sealed.ts";

/** An incumbent that carries one of these claims to have seen the test rows. */
const FORBIDDEN_KEYS = [
  "test_ids",
  "test_examples",
  "test_score",
  "held_out_test",
  "test_predictions",
  "official_evaluation_ids",
];

export type FallbackReason =
  "invalid_incumbent_bundle" | "empty_validation" | "validation_tie" | "validation_regression";

export type Selection = Awaited<ReturnType<typeof selectionPhase>>;

/** Phase 2: deploys the incumbent if it beats the seed bundle on the validation rows, and locks that choice. */
export async function selectionPhase(job: Job, optimization: Optimization) {
  const { cell, condition_id, seed_bundle } = job.folder.manifest;
  const valid = !holdsForbiddenKey(optimization.incumbent_bundle.metadata);
  const incumbent = valid ? optimization.incumbent_bundle : seed_bundle;
  const { baseline, rival, pairs, usage } = await contest(job, "validation", job.validation, incumbent);
  const before = pairs.length > 0 ? meanOf(pairs, "before") : null;
  const after = pairs.length > 0 && valid ? meanOf(pairs, "after") : null;
  const fallback = valid ? fallbackReason(pairs) : "invalid_incumbent_bundle";
  const deployed = fallback === null ? incumbent : seed_bundle;

  for (const [role, prompt] of Object.entries(promptsOf(deployed))) {
    await writeWhole(job.folder.file(FILES.prompts, `${role}.txt`), `${prompt}\n`);
  }
  const decision = {
    cell,
    condition_id,
    optimization_envelope_sha256: optimization.sha256,
    seed_bundle,
    incumbent_bundle: incumbent,
    deployed_bundle: deployed,
    selected_candidate: fallback === null,
    fallback_reason: fallback,
    baseline_validation_score: before,
    incumbent_validation_score: after,
    validation_delta: before === null || after === null ? null : tidy(after - before),
    baseline_validation_id: baseline.evaluation_id,
    candidate_validation_id: rival.evaluation_id,
    ordered_validation_ids: job.validation.map(({ id }) => id),
    usage,
    test_exposed: false,
  };
  const body = { selection_id: digest(decision), ...decision };
  return writeSealed(job.folder.file(FILES.selection), "locked-selection", body);
}

function fallbackReason(pairs: Contest["pairs"]): FallbackReason | null {
  if (pairs.length === 0) return "empty_validation";
  const gain = meanOf(pairs, "after") - meanOf(pairs, "before");
  if (gain > 0) return null;
  return gain === 0 ? "validation_tie" : "validation_regression";
}

function holdsForbiddenKey(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(
    ([key, inner]) => FORBIDDEN_KEYS.includes(fold(key)) || holdsForbiddenKey(inner),
  );
}
