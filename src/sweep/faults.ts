import { PausedError, type SetupError } from "../base/errors.ts";
import { groupBy } from "../base/lists.ts";
import type { Configuration, Entry } from "./grid.ts";

/** Why a configuration could not be planned. */
export interface Fault {
  configuration: Configuration;
  error: SetupError | PausedError;
  /** A download or a task's own code failed, which need be no mistake in the grid. */
  isOfTheWorld: boolean;
}

/** `skipped` is for values that do not go together, such as a method for teams and a lone agent. */
export type Fate = "skipped" | "failed" | "paused";

/** Tells misfits from mistakes: an entry that works in none of its configurations is a mistake, and is thrown. */
export function fatesOf(
  faults: readonly Fault[],
  configurations: readonly Configuration[],
  isExcused: (entry: Entry) => boolean,
): (Fault & { fate: Fate })[] {
  const faultOf = new Map(faults.map((fault) => [fault.configuration, fault]));
  const uses = configurations.flatMap((configuration) => {
    const fault = faultOf.get(configuration);
    return fault?.isOfTheWorld ? [] : configuration.map((entry) => ({ entry, fault }));
  });
  const hopeless = new Set<Entry>();
  for (const [entry, all] of groupBy(uses, (use) => use.entry)) {
    if (!all.every(({ fault }) => fault)) continue;
    if (!isExcused(entry)) throw all[0]?.fault?.error;
    hopeless.add(entry);
  }
  const [first] = faults;
  if (first && faults.length === configurations.length && !first.configuration.some(isExcused))
    throw first.error;

  return faults.map((fault) => {
    const isMisfit = !fault.isOfTheWorld && !fault.configuration.some((entry) => hopeless.has(entry));
    return {
      ...fault,
      fate: isMisfit ? "skipped" : fault.error instanceof PausedError ? "paused" : "failed",
    };
  });
}
