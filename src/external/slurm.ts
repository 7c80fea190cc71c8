import { join, relative, resolve } from "node:path";
import { messageOf, SetupError } from "../base/errors.ts";
import { builtFile } from "../base/modules.ts";
import { picked } from "../base/records.ts";
import { flagOf } from "../base/text.ts";
import { writeWhole } from "../protocol/store/sealed.ts";
import { outputOf } from "../sandbox/backend.ts";
import type { AdapterCall } from "./adapter.ts";
import { ExternalFault } from "./fault.ts";
import type { ExternalSettings } from "./options.ts";
import { shellLine } from "./shell.ts";

const PASSED_ON = [
  ...["label", "outputs", "model", "baseUrl", "models", "judgeModel", "judgeBaseUrl", "limit"],
  ...["concurrency", "retries", "timeout", "maxCost", "seed", "adapterTimeout"],
];

/** Writes a batch script that runs this one task with the same flags, and hands it to `sbatch`. */
export async function submit(call: AdapterCall, settings: ExternalSettings, signal: AbortSignal) {
  const { task, folder, mode } = call;
  const flags = Object.entries(picked(settings, PASSED_ON)).flatMap(([key, value]) =>
    value === undefined ? [] : [flagOf(key), String(value)],
  );
  const command = [
    ...[process.execPath, builtFile("cli/main.js"), "run", "--task", resolve(task.file), ...flags],
    ...(mode === "both" ? [] : [`--${mode}-only`]),
    ...(settings.allowFailedCalls ? ["--allow-failed-calls"] : []),
    ...(settings.cache ? [] : ["--no-cache"]),
  ];
  const lines = [
    "#!/bin/sh",
    ...directivesFor(call, settings),
    `${shellLine(["cd", process.cwd()])} || exit`,
    `exec ${shellLine(command)}`,
  ];
  const script = relative(".", join(folder, "job.sbatch"));
  await writeWhole(script, `${lines.join("\n")}\n`);
  if (!settings.submit) return { status: "planned" as const, script };
  const answer = await outputOf("sbatch", ["--parsable", resolve(script)], { signal }).catch((error) => {
    throw new ExternalFault("submission", {
      problem: `sbatch did not take ${script}: ${messageOf(error)}.`,
      mend: "Mend that, and submit it again.",
    });
  });
  return { status: "submitted" as const, script, job: answer.trim().split(";")[0] };
}

/** Ours, then the YAML's, then the flag's. An empty value drops a directive. */
function directivesFor({ task, label, folder }: AdapterCall, { slurmOverride }: ExternalSettings): string[] {
  const usual = {
    "job-name": `${task.name}-${label}`,
    output: join(folder.replaceAll("%", "%%"), "slurm-%j.log"),
  };
  const overrides = slurmOverride.map((pair) => pair.split(/=(.*)/s));
  const all = [...Object.entries(usual), ...Object.entries(task.slurm), ...overrides];
  const byName = new Map(all.map(([name = "", value]) => [name.replaceAll("_", "-"), String(value ?? "")]));
  return [...byName].flatMap(([name, value]) => {
    if (!/^\w[\w-]*$/.test(name) || /["\\\p{Cc}]/u.test(value))
      throw new SetupError({
        problem: `The slurm directive ${JSON.stringify(name)} cannot be written.`,
        mend: "Take quotes, backslashes and line breaks out of it.",
      });
    return value === "" ? [] : `#SBATCH --${name}=${/[\s#']/.test(value) ? `"${value}"` : value}`;
  });
}
