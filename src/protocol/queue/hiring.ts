import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { notifier, type OnProgress } from "../../base/progress.ts";
import { openExchange } from "./exchange.ts";
import type { Line } from "./line.ts";
import type { JobOffer, WorkerOffer } from "./offers.ts";
import { queueIsDown, TICKETS, type Ticket } from "./valkey.ts";

/** In ticks: every worker has been heard by the first, and one that has been silent for the second is gone. */
const ROLL_CALL = { taken: 2, missed: 5 };
const TICKS_TO_A_REPOST = 3;
const OUTAGE_SECONDS = { told: 2, borne: 120 };
/** A worker that is turned away waits, or it would use up tickets as fast as they are made. */
const REST_MS = 250;

export interface Hire {
  line: Line<JobOffer, WorkerOffer>;
  id: string;
  name: string;
}

interface Vacancy {
  /** Why a worker cannot have it. */
  objection(worker: string): Error | undefined;
  resolve(hire: Hire): void;
  reject(reason: unknown): void;
}

/** Finds a worker for each rollout. A ticket on the queue says only that this job has one waiting. */
export async function openHiring(url: string, signal: AbortSignal, onProgress: OnProgress) {
  const notify = (text: string) => onProgress({ kind: "notice", text });
  const vacancies = new Set<Vacancy>();
  const tickets = new Set<string>();
  const lastHeard = new Map<string, number>();
  let ticks = 0;
  let wasDeserted = false;
  let stopped: { reason: unknown } | undefined;

  const exchange = await openExchange<JobOffer, WorkerOffer>(url, signal, {
    onWorker: (id) => void lastHeard.set(id, ticks),
    onLine(line, id) {
      line.offer.claim = async ({ ticket, name }) => {
        lastHeard.set(id, ticks);
        tickets.delete(ticket);
        const vacancy = [...vacancies].find(({ objection }) => !objection(id));
        if (vacancy) vacancies.delete(vacancy);
        vacancy?.resolve({ line, id, name });
        topUp();
        if (!vacancy) setTimeout(() => line.close(), vacancies.size > 0 ? REST_MS : 0);
      };
    },
    onTick() {
      ticks++;
      for (const [id, heard] of lastHeard) if (ticks - heard > ROLL_CALL.missed) lastHeard.delete(id);
      // Valkey may have restarted empty. BullMQ ignores a ticket that it still has.
      if (ticks % TICKS_TO_A_REPOST === 0) post([...tickets]);
      review();
    },
    onOutage(seconds) {
      if (seconds === OUTAGE_SECONDS.told) notify(`Lost the queue at ${exchange.place}. Waiting for it.`);
      if (seconds === OUTAGE_SECONDS.borne) stop(queueIsDown(exchange.place, `for ${seconds} s`));
    },
  });
  const queue = new Queue<Ticket>(TICKETS, { connection: exchange.redis }).on("error", () => {});
  const notifyOnce = notifier(onProgress);

  function post(ids: string[]): void {
    if (ids.length === 0) return;
    const options = { removeOnComplete: true, removeOnFail: true };
    const data = { job: exchange.id };
    queue.addBulk(ids.map((jobId) => ({ name: "rollout", data, opts: { ...options, jobId } }))).catch(
      // Such as a server that is out of memory, or only a replica.
      (error) => stopped || notifyOnce(`The queue takes no work (${error.message}). Trying again.`),
    );
  }

  function topUp(): void {
    const added = Array.from({ length: Math.max(0, vacancies.size - tickets.size) }, () => randomUUID());
    for (const id of added) tickets.add(id);
    post(added);
  }

  /** With no worker a rollout waits. It fails if there are some, and none of them can have it. */
  function review(): void {
    if (ticks < ROLL_CALL.taken) return;
    const isDeserted = lastHeard.size === 0 && vacancies.size > 0;
    if (isDeserted && !wasDeserted)
      notify(`Waiting for a worker. Start one with: teamtune worker --queue ${exchange.place}`);
    wasDeserted = isDeserted;
    const workers = [...lastHeard.keys()];
    for (const vacancy of vacancies) {
      if (workers[0] === undefined || !workers.every(vacancy.objection)) continue;
      vacancies.delete(vacancy);
      vacancy.reject(vacancy.objection(workers[0]));
    }
  }

  function stop(reason: unknown): void {
    stopped ??= { reason };
    for (const { reject } of vacancies) reject(reason);
    vacancies.clear();
    exchange.closeLines(reason);
  }
  // A signal of its own, so that listeners do not pile up on a sweep's.
  const aborting = AbortSignal.any([signal]);
  const onAbort = () => stop(signal.reason);
  aborting.addEventListener("abort", onAbort);

  return {
    hire(objection: Vacancy["objection"]): Promise<Hire> {
      return new Promise((resolve, reject) => {
        signal.throwIfAborted();
        if (stopped) throw stopped.reason;
        vacancies.add({ objection, resolve, reject });
        topUp();
      });
    },

    async close(): Promise<void> {
      aborting.removeEventListener("abort", onAbort);
      stop(undefined);
      const tidying = [...tickets].map((id) => queue.remove(id));
      // The last word also makes sure that the workers were told to stop.
      const tidied = Promise.allSettled([...tidying, exchange.redis.ping()]);
      await Promise.race([tidied, sleep(1000, undefined, { ref: false })]);
      exchange.close();
      await queue.close();
    },
  };
}
