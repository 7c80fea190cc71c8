import { canonicalJson } from "../base/digest.ts";
import { picked } from "../base/records.ts";
import { DATA_OPTIONS } from "../data/options.ts";
import type { SharedSettings } from "../protocol/options.ts";
import type { Commons } from "../protocol/workbench.ts";
import type { Loaded } from "../rollout/cell.ts";
import { SCORER_OPTIONS } from "../tasks/scorers/options.ts";

const KEYS = [...Object.keys({ ...DATA_OPTIONS, ...SCORER_OPTIONS }), "taskOptions"];

/** Loads a task's rows once for all the jobs that follow each other on it, and holds no other task's. */
export function sharedRows() {
  let held: { task: unknown; key: string; loading: Promise<Loaded> } | undefined;
  const outages = new Set<unknown>();

  return {
    for(settings: SharedSettings): Commons["shareRows"] {
      const [task, key] = [settings.task, canonicalJson(picked(settings, KEYS))];
      return (load, { isTable }) => {
        if (held?.task !== task || held.key !== key) held = { task, key, loading: load() };
        if (!isTable) held.loading.catch((error) => outages.add(error));
        return held.loading;
      };
    },
    /** Whether a task in code failed to load, which unlike a fault in a data file may be nobody's typo. */
    isOfLoading: (error: unknown) => outages.has(error),
  };
}

export type SharedRows = ReturnType<typeof sharedRows>;
