import { canonicalJson } from "../base/digest.ts";
import { SetupError } from "../base/errors.ts";
import { seededRandom } from "../base/random.ts";
import { counted, quote } from "../base/text.ts";
import { together } from "../base/waves.ts";
import type { ModelAddress } from "../model/address.ts";
import type { Model } from "../model/client.ts";
import type { Target } from "../model/targets.ts";
import { totalUsage } from "../model/usage.ts";
import { rollout } from "../rollout/rollout.ts";
import { planTeam } from "../teams/team.ts";
import type { JobSettings } from "./options.ts";
import { type Workbench, withWorkbench } from "./workbench.ts";

const MOST_ECHOED_ROWS = 5000;
const MOST_NAMES_SHOWN = 10;

export interface Finding {
  subject: string;
  /** False where there was no free way to be sure, or where only some commands would fail. */
  confirmed: boolean;
  detail: string;
}

/** Tries all that can be tried at no cost. The first sure fault is thrown. */
export function checkSetUp(settings: JobSettings): Promise<Finding[]> {
  return withWorkbench({ ...settings, cache: false }, async (bench) => {
    const findings = [
      { subject: "rows", confirmed: true, detail: `${counted(bench.cell.rows.length, "row")} loaded` },
      await checkSplits(bench),
      await echoGold(bench),
    ];
    for (const address of new Map(bench.all.map((one) => [canonicalJson(one), one])).values())
      findings.push(...(await checkModel(bench, address)));
    return findings;
  });
}

async function checkSplits(bench: Workbench): Promise<Finding> {
  try {
    const sizes = Object.entries(await bench.splits()).map(([name, rows]) => `${rows.length} ${name}`);
    return { subject: "splits", confirmed: true, detail: sizes.join(", ") };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    return {
      subject: "splits",
      confirmed: false,
      detail: `run will work, but not optimize. ${error.message}`,
    };
  }
}

/** Sends each gold answer down the path of a real reply: message, extraction and scorer. */
async function echoGold(bench: Workbench): Promise<Finding> {
  const { task, rows } = bench.cell;
  const subject = "gold";
  if (task.usesJudge || !task.idealReply) {
    const why = task.usesJudge ? "the judge would have to be paid" : "the task has no idealReply";
    return { subject, confirmed: false, detail: `not tried, since ${why}` };
  }
  const cell = { ...bench.cell, team: await planTeam({}) };
  const runtime = { ...bench.runtime("evaluation"), cell, byRole: new Map() };
  const judge = { ...runtime.judge, model: answering(() => Promise.reject(new JudgeNeeded())) };
  const sample = rows.length > MOST_ECHOED_ROWS ? seededRandom(0).sample(rows, MOST_ECHOED_ROWS) : rows;
  for (const row of sample) {
    bench.signal.throwIfAborted();
    const reply = task.idealReply(row);
    const record = await rollout(
      { ...runtime, judge, model: answering(async () => reply) },
      { prompts: {} },
      row,
      0,
    ).catch((error) => (error instanceof JudgeNeeded ? undefined : Promise.reject(error)));
    if (!record)
      return { subject, confirmed: false, detail: "not tried, since the judge would have to be paid" };
    if (record.score === 1) continue;
    throw new SetupError({
      problem: `The right reply to row ${quote(row.id)}, ${quote(reply)}, scores ${record.score} (${record.error ?? record.feedback}).`,
      mend: "Mend that gold answer, or choose a scorer that fits it.",
    });
  }
  return { subject, confirmed: true, detail: `${counted(sample.length, "gold answer")} score 1 when echoed` };
}

class JudgeNeeded extends SetupError {
  constructor() {
    super({ problem: "The scorer asks the judge.", mend: "Try it with run --limit 1." });
  }
}

function answering(reply: () => Promise<string>): Model {
  return {
    open: async () => ({}),
    contextWindow: async () => undefined,
    complete: async () => ({
      message: { role: "assistant", content: await reply() },
      finishReason: "stop",
      inputTokens: 0,
      outputTokens: 0,
      usage: totalUsage([]),
    }),
  };
}

async function checkModel({ client }: Workbench, address: ModelAddress): Promise<Finding[]> {
  const subject = address.name;
  if ("local" in address)
    return [{ subject, confirmed: false, detail: "runs in process, and is loaded on first use" }];
  const price = address.price ? "" : "; its price is unknown";
  const checkServer = async (target: Target): Promise<Finding> => {
    const { baseUrl } = target;
    const { unlisted, listed, keyFault } = await client.model({ ...address, targets: [target] }).open();
    if (keyFault) throw new SetupError({ problem: `${baseUrl} refused the key.`, mend: keyFault });
    if (!unlisted) return { subject, confirmed: true, detail: `listed at ${baseUrl}${price}` };
    if (!listed)
      return { subject, confirmed: false, detail: `${baseUrl} answers, but gives no list of models${price}` };
    const names = listed.length > MOST_NAMES_SHOWN ? [...listed.slice(0, MOST_NAMES_SHOWN), "..."] : listed;
    throw new SetupError({
      problem: `${baseUrl} does not list the model ${quote(subject)}.`,
      mend: `It lists: ${names.join(", ") || "none"}.`,
    });
  };
  return together(address.targets.map(checkServer));
}
