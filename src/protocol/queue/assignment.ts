import { SetupError } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";
import type { Row } from "../../data/row.ts";
import type { Runtime, Speaker } from "../../rollout/meeting.ts";
import { rollout } from "../../rollout/rollout.ts";
import { rowsDigest } from "../scored-rows.ts";
import type { WorkerBench } from "./benches.ts";
import type { Line } from "./line.ts";
import type { Assignment, Call, JobOffer, Outcome, WorkerOffer } from "./offers.ts";

/** Runs one rollout on a worker. Its calls ask the job first, and are sent from here. */
export async function carryOut(
  { order, use, lineup, row: wanted, seed }: Assignment,
  bench: WorkerBench,
  line: Line<WorkerOffer, JobOffer>,
): Promise<Outcome> {
  const row = rowOf(wanted, bench);
  bench.checked ??= bench.preflight([row]);
  await bench.checked;

  const own = bench.runtime(use);
  const speakerOf = (speaker: Call["speaker"]): Speaker =>
    speaker === "judge" ? own.judge : (speaker !== "task" && own.byRole.get(speaker.role)) || own;
  line.offer.send = async ({ speaker, request }) => {
    try {
      const { usage: _pricedByTheJob, ...reply } = await speakerOf(speaker).model.complete(
        request,
        line.signal,
      );
      return reply;
    } finally {
      await Promise.all(bench.sideCalls.splice(0).map((sideCall) => line.call("bill", sideCall)));
    }
  };
  function throughTheJob(speaker: Call["speaker"]): Speaker {
    const { model, decoding } = speakerOf(speaker);
    return {
      decoding,
      model: { ...model, complete: (request) => line.call("complete", { speaker, request }) },
    };
  }

  const runtime: Runtime = {
    ...own,
    ...throughTheJob("task"),
    cell: { ...own.cell, seedBundle: order.seedBundle, signal: line.signal },
    byRole: new Map([...own.byRole.keys()].map((role) => [role, throughTheJob({ role })])),
    judge: throughTheJob("judge"),
  };
  return { record: await rollout(runtime, lineup, row, seed), facts: bench.cell.facts };
}

function rowOf(wanted: Assignment["row"], bench: WorkerBench): Row {
  if ("input" in wanted) return wanted;
  const row = bench.rowsById().get(wanted.id);
  if (row && rowsDigest([row]) === wanted.sha256) return row;
  throw new SetupError({
    problem: `Its row ${quote(wanted.id)} is ${row ? "not the same as the job's" : "missing"}.`,
    mend: "Give it the job's data.",
  });
}
