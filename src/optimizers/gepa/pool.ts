import { at, maxBy } from "../../base/lists.ts";
import type { Random } from "../../base/random.ts";
import type { Bundle } from "../../teams/bundle.ts";
import { comparableMeans, gainOver, type Scores } from "../scores.ts";

export interface Candidate {
  /** Its place in the pool. */
  index: number;
  bundle: Bundle;
  ancestors: ReadonlySet<Candidate>;
  /** On the validation rows. */
  scores: Scores;
  /** Over the rows that every candidate scored. */
  mean: number;
  /** The role that its next mutation rewrites. */
  pointer: number;
}

/** Every candidate that was scored on the validation rows. None is ever removed. */
export class Pool {
  readonly candidates: Candidate[] = [];
  #bestIndex = 0;

  add(bundle: Bundle, scores: Scores, parents: readonly Candidate[]): void {
    this.candidates.push({
      index: this.candidates.length,
      bundle,
      ancestors: new Set(parents.flatMap((parent) => [parent, ...parent.ancestors])),
      scores,
      mean: 0,
      pointer: Math.max(0, ...parents.map(({ pointer }) => pointer)),
    });
    const means = comparableMeans(this.candidates.map((candidate) => candidate.scores));
    for (const candidate of this.candidates) candidate.mean = at(means, candidate.index);
    // Two at a time, so that the rows which a third candidate left unscored cannot unseat the best.
    if (gainOver(this.best.scores, scores) > 0) this.#bestIndex = this.candidates.length - 1;
  }

  /** The last candidate to beat the best before it. */
  get best(): Candidate {
    return at(this.candidates, this.#bestIndex);
  }

  /** How many candidates were added after the best one. */
  get sinceBest(): number {
    return this.candidates.length - 1 - this.best.index;
  }

  /** The candidates that some row needs in its front, each with the number of fronts that it is in. */
  survivors(): Map<Candidate, number> {
    const fronts = at(this.candidates, 0).scores.map((_, row) => {
      const scoreOf = ({ scores }: Candidate) => scores[row] ?? 0;
      const top = scoreOf(maxBy(this.candidates, scoreOf));
      const comparable = this.candidates.every(({ scores }) => scores[row] !== null);
      return comparable ? this.candidates.filter((candidate) => scoreOf(candidate) === top) : [];
    });
    const standing = new Set([...new Set(fronts.flat())].sort((a, b) => a.mean - b.mean));
    const frontsOf = (candidate: Candidate) => fronts.filter((front) => front.includes(candidate));
    // One pass will do: removing a candidate never makes an earlier one dominated.
    for (const candidate of standing) {
      const covered = (front: Candidate[]) =>
        front.some((other) => other !== candidate && standing.has(other));
      if (frontsOf(candidate).every(covered)) standing.delete(candidate);
    }
    return new Map([...standing].map((candidate) => [candidate, frontsOf(candidate).length]));
  }

  drawParent(random: Random): Candidate {
    const survivors = [...this.survivors()];
    return survivors.length > 0 ? random.weighted(survivors, ([, fronts]) => fronts)[0] : this.best;
  }
}
