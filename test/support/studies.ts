import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defineOptimizer, withPrompt } from "teamtune";
import { digest } from "../../src/base/digest.ts";
import { readJson, tempFile } from "./files.ts";
import { world, worldModel } from "./world.ts";

/** It pays for three rollouts, and proposes the simulated world's first two rules. */
export const teacher = defineOptimizer({
  name: "teacher",
  async search({ seed, team, train, run, report }) {
    await run(seed, train.slice(0, 3));
    report(withPrompt(seed, team.roles[0], "Follow rule-0 rule-1."));
  },
});

/** The simulated world, with no delays, at a cent a call. */
export async function pricedWorld(rows) {
  const usage = { prompt_tokens: 8, completion_tokens: 2 };
  const { server, options } = await world(rows, (request) => ({ text: worldModel(request).text, usage }));
  const models = tempFile("models.yaml", "models: { simulated: { price: { input: 1000, output: 1000 } } }");
  return { server, options: { ...options, models } };
}

export function writeSealed(folder, name, { sha256: _, ...content }) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), JSON.stringify({ ...content, sha256: digest(content) }));
}

/** Changes a sealed file, as if teamtune had written it so. */
export function reseal(folder, name, edit) {
  const content = readJson(folder, name);
  edit(content);
  writeSealed(folder, name, content);
}

/** A real job's result, as it would be with other names and with these outright wins, losses and ties. */
export function resultLike(real, { seed, outcomes: [wins, losses, ties], ...names }) {
  const result = structuredClone(real);
  const scores = (won, lost) => [
    ...Array(wins).fill(won),
    ...Array(losses).fill(lost),
    ...Array(ties).fill(0),
  ];
  const n = wins + losses + ties;
  for (const part of [result.cell, result.identity]) Object.assign(part, names, { optimizer_seed: seed });
  Object.assign(result.grid_cell, names);
  Object.assign(result.test, {
    example_ids: scores().map((_, row) => `${row}`),
    example_groups: scores().map((_, row) => row),
    baseline_scores: scores(0, 1),
    deployed_scores: scores(1, 0),
    baseline_mean: losses / n,
    deployed_mean: wins / n,
    delta_pp: (100 * (wins - losses)) / n,
    ...{ n, improved: wins, worsened: losses },
  });
  if (wins + losses === 0) {
    Object.assign(result.selection, { selected_candidate: false, fallback_reason: "validation_tie" });
    Object.assign(result.test, { verdict: "no_evidence", p_value: 1, ci95_pp: [0, 0] });
  }
  return { ...result, optimizer_seed: seed };
}
