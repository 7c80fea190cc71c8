import type { Row } from "../../data/row.ts";
import type { ChatRequest, Completion } from "../../model/types.ts";
import type { Usage } from "../../model/usage.ts";
import type { RolloutRecord } from "../../rollout/record.ts";
import type { Lineup } from "../../rollout/seating.ts";
import type { Use } from "../decoding.ts";
import type { Order } from "./order.ts";

// A worker claims a ticket, and is given a rollout. For each model call it asks the job to `complete`, and if
// the job's cache has no reply and its limits allow, the job has it `send`. So the job alone keeps the bill.

export interface Assignment {
  order: Order;
  use: Use;
  lineup: Lineup;
  /** A table's row travels whole. A task in code loads its own, which need not be plain data. */
  row: Row | { id: string; sha256: string };
  seed: number;
}

export interface Call {
  /** A role that has a model of its own, or else the task's model or the judge. */
  speaker: { role: string } | "task" | "judge";
  request: ChatRequest;
}

export interface Outcome {
  record: RolloutRecord;
  facts: Record<string, string>;
}

export type JobOffer = {
  /** The worker's slot is the job's until the line closes. */
  claim(given: { ticket: string; name: string }): Promise<void>;
  complete(call: Call): Promise<Completion & { usage: Usage }>;
  bill(sideCall: { model: string; usage: Usage }): Promise<void>;
};

export type WorkerOffer = {
  /** It is given back by a worker that was told to stop. */
  rollout(assignment: Assignment): Promise<Outcome | "given back">;
  send(call: Call): Promise<Completion>;
};
