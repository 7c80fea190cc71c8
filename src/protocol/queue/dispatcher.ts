import { PausedError, SetupError } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import type { SharedSettings } from "../options.ts";
import { rowsDigest } from "../scored-rows.ts";
import type { Workbench } from "../workbench.ts";
import { openHiring } from "./hiring.ts";
import { type Means, type Replies, tryOn } from "./one-try.ts";
import { type Order, type Ordered, orderOf } from "./order.ts";
import { placeOfQueue } from "./valkey.ts";

/** A rollout that has failed this often is the cause itself, or meets an outage that every worker meets. */
const MOST_TRIES = 5;

/** Throws at once if the work cannot go on a queue. Nothing is opened until it is needed. */
export function dispatcherFor(settings: SharedSettings, ordered: Ordered) {
  const url = settings.queue ?? "";
  placeOfQueue(url);
  const order = orderOf(settings, ordered);
  return (means: Omit<Means, keyof Ordered>) => openDispatcher(url, order, { ...ordered, ...means });
}

function openDispatcher(url: string, order: Order, means: Means) {
  const { cell, client, meter } = means;
  const refusals = new Map<string, SetupError>();
  let opened: ReturnType<typeof openHiring> | undefined;
  const hiring = once(() => {
    opened = openHiring(url, cell.signal, meter.onProgress);
    return opened;
  });

  /** Tries worker after worker. The replies of one try are kept for the next, so that none is paid for twice. */
  const rollout: Workbench["rollout"] = async (use, { prompts, mask }, row, seed) => {
    const sent = cell.isTable ? row : { id: row.id, sha256: rowsDigest([row]) };
    const assignment = { order, use, lineup: { prompts, mask }, row: sent, seed };
    const outages = new Map<string, PausedError>();
    const replies: Replies = new Map();
    for (let tries = 0; ; ) {
      const hire = await client.pool.awaiting(async () =>
        (await hiring()).hire((id) => refusals.get(id) ?? outages.get(id)),
      );
      const ending = await tryOn(hire, assignment, replies, means);
      cell.signal.throwIfAborted();
      if (ending === "given back") continue;
      if ("record" in ending) return ending.record;

      const { problem, mend } = ending.failure;
      if (ending.failure instanceof SetupError) {
        const refusal = new SetupError({
          problem: `The worker ${hire.name} refused the job. ${problem}`,
          mend,
        });
        if (!refusals.has(hire.id)) meter.notify(refusal.problem);
        refusals.set(hire.id, refusal);
        continue;
      }
      const outage = new PausedError({ problem: `On the worker ${hire.name}: ${problem}`, mend });
      meter.notify(`${outage.problem} Its rollouts go back on the queue.`);
      // A worker that was only too busy to answer may have the rollout again.
      if (!ending.isLost) outages.set(hire.id, outage);
      if (++tries === MOST_TRIES) throw outage;
    }
  };

  return {
    rollout,
    connect: async () => void (await hiring()),
    close: async () => (await opened?.catch(() => undefined))?.close(),
  };
}
