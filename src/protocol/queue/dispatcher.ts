import { digest } from "../../base/digest.ts";
import { PausedError, SetupError } from "../../base/errors.ts";
import { once } from "../../base/once.ts";
import { RefusedError } from "../../model/errors.ts";
import type { RolloutRecord } from "../../rollout/record.ts";
import type { SharedSettings } from "../options.ts";
import { rowsDigest } from "../scored-rows.ts";
import type { Workbench } from "../workbench.ts";
import { type Hire, openHiring } from "./hiring.ts";
import type { Assignment, JobOffer } from "./offers.ts";
import { type Order, type Ordered, orderOf } from "./order.ts";
import { placeOfQueue } from "./valkey.ts";

/** A rollout that has failed this often is the cause itself, or meets an outage that every worker meets. */
const MOST_TRIES = 5;

type Means = Pick<Workbench, "client" | "account" | "meter">;
type Replies = Map<string, Awaited<ReturnType<JobOffer["complete"]>>>;

/** Throws at once if the work cannot go on a queue. Nothing is opened until it is needed. */
export function dispatcherFor(settings: SharedSettings, ordered: Ordered) {
  const url = settings.queue ?? "";
  placeOfQueue(url);
  const order = orderOf(settings, ordered);
  return (means: Means) => openDispatcher(url, order, ordered, means);
}

function openDispatcher(
  url: string,
  order: Order,
  { cell, cast }: Ordered,
  { client, account, meter }: Means,
) {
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
      const hire = await (await hiring()).hire((id) => refusals.get(id) ?? outages.get(id));
      const ending = await tryOn(hire, assignment, replies);
      cell.signal.throwIfAborted();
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

  /** Gives a failure that another worker may not have, and throws one that is the job's own. */
  async function tryOn(
    { line, name }: Hire,
    assignment: Assignment,
    replies: Replies,
  ): Promise<{ record: RolloutRecord } | { failure: SetupError | PausedError; isLost: boolean }> {
    const ownFailures: unknown[] = [];
    line.offer.bill = async ({ model, usage }) => account.onPaidElsewhere(model, usage);
    line.offer.complete = async ({ speaker, request }) => {
      const key = digest([speaker, request]);
      const address = typeof speaker === "string" ? cast.models[speaker] : cast.roleModels.get(speaker.role);
      let ofWorker: unknown;
      const courier = (allowed: typeof request) =>
        line.call("send", { speaker, request: allowed }).catch((error) => {
          ofWorker = error;
          throw error;
        });
      try {
        const reply = replies.get(key) ?? (await client.relay(address ?? cast.models.task, request, courier));
        replies.set(key, reply);
        return reply;
      } catch (error) {
        if (error !== ofWorker && !(error instanceof RefusedError)) ownFailures.push(error);
        throw error;
      }
    };

    try {
      const { record, facts } = await line.call("rollout", assignment);
      for (const notice of record.notices) account.onNotice(notice);
      for (const [fact, here] of Object.entries(cell.facts)) {
        if ((facts[fact] ?? here) !== here)
          account.onNotice(
            `A worker has the ${fact} ${facts[fact]}, not ${here}. Its scores may not compare.`,
          );
      }
      return { record };
    } catch (failure) {
      if (ownFailures.length > 0) throw ownFailures[0];
      if (failure instanceof SetupError || failure instanceof PausedError)
        return { failure, isLost: line.signal.aborted };
      cell.signal.throwIfAborted();
      throw new Error(`On the worker ${name}: ${(failure as Error).stack}`, { cause: failure });
    } finally {
      line.close();
    }
  }

  return {
    rollout,
    connect: async () => void (await hiring()),
    close: async () => (await opened?.catch(() => undefined))?.close(),
  };
}
