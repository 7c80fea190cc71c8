import { at, range } from "../../base/lists.ts";
import type { Random } from "../../base/random.ts";
import type { Bundle } from "../../teams/bundle.ts";
import type { Candidate, Pool } from "./pool.ts";

const ROUNDS = 10;
const PAIR_DRAWS_PER_ROUND = 10;

export interface Merge {
  bundle: Bundle;
  parents: [Candidate, Candidate];
  /** The validation rows to try it on, by position. */
  rows: number[];
}

/** Finds two candidates that improved on an ancestor in different roles, and joins them. It never repeats itself. */
export function merger(
  pool: Pool,
  roles: readonly string[],
  subsample: number,
  random: Random,
): () => Merge | undefined {
  const tried = new Set<string>();
  const keyOf = (kind: string, ...candidates: Candidate[]) =>
    `${kind} ${candidates.map(({ index }) => index)}`;
  const prompt = (candidate: Candidate, role: string) => candidate.bundle.roles[role] ?? "";

  function drawFamily(survivors: Candidate[]) {
    for (const _ of range(PAIR_DRAWS_PER_ROUND)) {
      const pair = random.sample(survivors, 2).sort((x, y) => x.index - y.index);
      const [a, b] = [at(pair, 0), at(pair, 1)];
      if (b.ancestors.has(a)) continue;
      const eligible = [...a.ancestors].filter(
        (ancestor) =>
          b.ancestors.has(ancestor) &&
          !tried.has(keyOf("family", a, b, ancestor)) &&
          ancestor.mean <= Math.min(a.mean, b.mean) &&
          roles.some(
            (role) =>
              (prompt(a, role) === prompt(ancestor, role)) !== (prompt(b, role) === prompt(ancestor, role)),
          ),
      );
      if (eligible.length > 0) return { a, b, ancestor: random.weighted(eligible, ({ mean }) => mean) };
    }
    return undefined;
  }

  function sourceOf(role: string, a: Candidate, b: Candidate, ancestor: Candidate): Candidate {
    if (prompt(b, role) === prompt(a, role) || prompt(b, role) === prompt(ancestor, role)) return a;
    if (prompt(a, role) === prompt(ancestor, role)) return b;
    if (a.mean === b.mean) return random.pick([a, b]);
    return a.mean > b.mean ? a : b;
  }

  /** Rows where each parent wins and rows where they tie, in about equal parts. */
  function tellingRows(a: Candidate, b: Candidate): number[] {
    const rows = range(a.scores.length).filter((row) => a.scores[row] !== null && b.scores[row] !== null);
    const lead = (row: number) => Math.sign((a.scores[row] ?? 0) - (b.scores[row] ?? 0));
    const chosen: number[] = [];
    const take = (from: number[], most: number) =>
      chosen.push(...random.sample(from, Math.min(most, subsample - chosen.length)));
    for (const sign of [1, -1, 0]) {
      take(
        rows.filter((row) => lead(row) === sign),
        Math.ceil(subsample / 3),
      );
    }
    take(
      rows.filter((row) => !chosen.includes(row)),
      subsample,
    );
    return chosen;
  }

  return () => {
    const survivors = [...pool.survivors().keys()];
    if (pool.candidates.length < 3 || survivors.length < 2 || pool.best.scores.length < subsample)
      return undefined;
    for (const _ of range(ROUNDS)) {
      const family = drawFamily(survivors);
      if (!family) continue;
      const { a, b, ancestor } = family;
      const sources = roles.map((role) => sourceOf(role, a, b, ancestor));
      const recipe = keyOf("recipe", a, b, ...sources);
      if (tried.has(recipe)) continue;
      tried.add(recipe).add(keyOf("family", a, b, ancestor));
      const merged = Object.fromEntries(roles.map((role, index) => [role, prompt(at(sources, index), role)]));
      return { bundle: { ...b.bundle, roles: merged }, parents: [a, b], rows: tellingRows(a, b) };
    }
    return undefined;
  };
}
