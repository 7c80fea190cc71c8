import { CostCap } from "../model/cost-cap.ts";
import { totalUsage, type Usage } from "../model/usage.ts";
import type { Meter } from "./meter.ts";
import type { Folder } from "./store/folder.ts";
import type { Journal } from "./store/journal.ts";
import { FILES } from "./store/layout.ts";
import { tagged } from "./store/sealed.ts";

type Line = { model: string; usage: Usage } | { notice: string };

/**
 * What a folder's work has really been billed, and what its endpoints had to say, over all the processes
 * that worked on it. Unlike the records, it counts a call whose rollout was lost, and none from the cache.
 */
export class Account {
  readonly costCap: CostCap | undefined;
  #paid = totalUsage([]);
  readonly #notices = new Set<string>();
  #journal: Journal<Line> | undefined;

  constructor(
    private readonly meter: Meter,
    maxCostUsd: number | undefined,
  ) {
    this.costCap = maxCostUsd === undefined ? undefined : new CostCap(maxCostUsd);
  }

  async open(folder: Folder): Promise<void> {
    const journal = await folder.journal<Line>(FILES.account);
    for (const line of journal.earlier) {
      if ("notice" in line) this.#notices.add(line.notice);
      else {
        this.#count(line.usage);
        this.costCap?.add(line.usage.cost_usd ?? 0);
      }
    }
    this.#journal = journal;
  }

  readonly onPaid = (model: string, usage: Usage): void => {
    this.#count(usage);
    this.#journal?.write(tagged("paid-call", { model, usage }));
  };

  readonly onNotice = (notice: string): void => {
    this.meter.notify(notice);
    if (!this.#notices.has(notice)) this.#journal?.write(tagged("notice", { notice }));
    this.#notices.add(notice);
  };

  statement() {
    return { paid: this.#paid, notices: [...this.#notices].sort() };
  }

  #count(usage: Usage): void {
    this.#paid = totalUsage([this.#paid, usage]);
    this.meter.paid(this.#paid.cost_usd);
  }
}
