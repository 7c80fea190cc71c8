import { type Notify, notifier, type OnProgress, type Progress } from "../base/progress.ts";
import type { Usage } from "../model/usage.ts";

type Work = Extract<Progress, { kind: "work" }>;

/** Counts finished work for whoever watches. */
export class Meter {
  #work: Work = { kind: "work", phase: "run", done: 0, total: 0, resumed: 0, tokens: 0 };
  #scored = { rows: 0, total: 0 };
  readonly notify: Notify;

  constructor(readonly onProgress: OnProgress = () => {}) {
    this.notify = notifier(onProgress);
  }

  begin(phase: Work["phase"], total: number): void {
    this.#update({ phase, total, done: 0, resumed: 0 });
  }

  /** A run shows its mean so far. A search has its own score. */
  rollout({ usage, score }: { usage: Usage; score: number | null }, resumed: boolean): void {
    const work = this.#work;
    const counts = work.phase === "run" && score !== null;
    if (counts) this.#scored = { rows: this.#scored.rows + 1, total: this.#scored.total + score };
    this.#update({
      done: work.done + 1,
      resumed: work.resumed + Number(resumed),
      tokens: work.tokens + usage.total_tokens,
      ...(counts && { score: this.#scored.total / this.#scored.rows }),
    });
  }

  tokens(count: number): void {
    this.#update({ tokens: this.#work.tokens + count });
  }

  paid(usd: number | null): void {
    this.#work = { ...this.#work, paidUsd: usd ?? undefined };
  }

  score(score: number | undefined): void {
    this.#update({ score });
  }

  #update(change: Partial<Work>): void {
    this.#work = { ...this.#work, ...change };
    if (this.#work.total > 0) this.onProgress(this.#work);
  }
}
