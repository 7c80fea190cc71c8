import { SetupError } from "../../base/errors.ts";
import { picked, without } from "../../base/records.ts";
import { flagOf } from "../../base/text.ts";
import { BUILT_IN_TASK } from "../../tasks/find.ts";
import { TOPOLOGIES } from "../../teams/topologies/index.ts";
import type { FinishedJob } from "../finished-job.ts";
import { restored, TEAM_KEYS } from "../launch.ts";
import { differences } from "../store/manifest.ts";
import type { Workbench } from "../workbench.ts";

type Options = Record<string, unknown>;

/** What was typed wins over what the job stored, and that over a config, which may be another job's. */
export function optionsFor({ folder, manifest }: FinishedJob, all: Options, typed: Options): Options {
  const { launch } = manifest;
  const ofJob = launch ? restored(launch.options, folder) : namesIn(manifest);
  const inCode = Object.keys(ofJob).filter((key) => ofJob[key] === null);
  const options: Options = {
    ...(launch
      ? without(
          all,
          TEAM_KEYS.filter((key) => !inCode.includes(key)),
        )
      : { model: manifest.cell.task_model, ...all }),
    ...without(ofJob, inCode),
    ...typed,
    taskOptions: { ...(launch && restored(launch.task_options, folder)), ...(all.taskOptions as Options) },
  };
  const missing = ["task", ...inCode].find((key) => options[key] === undefined);
  if (missing === undefined) return options;
  throw new SetupError({
    problem: `${folder} does not say where its ${missing} is.`,
    mend: `Add ${flagOf(missing)} with its file, and any other flag that shaped the job's team.`,
  });
}

/** For a job that stored only its names. */
function namesIn({ cell, scorer_id }: FinishedJob["manifest"]): Options {
  return {
    ...(scorer_id.startsWith(BUILT_IN_TASK) && { task: cell.task }),
    ...(Object.hasOwn(TOPOLOGIES, cell.topology) && { topology: cell.topology }),
    teamSize: cell.team_size,
    communication: cell.communication,
    framework: cell.framework,
  };
}

/** Other roles cannot use the prompts. Any other change may be meant, but voids the verdict. */
export function compareWithJob({ folder, manifest, prompts, verdict }: FinishedJob, bench: Workbench): void {
  const [tuned, present] = [Object.keys(prompts), bench.cell.team.roles.map(({ name }) => name)];
  if (tuned.toSorted().join() !== present.toSorted().join()) {
    throw new SetupError({
      problem: `${folder} has prompts for ${tuned.join(", ")}, and this team has ${present.join(", ")}.`,
      mend: "Give the --team, --topology and --team-size of the job.",
    });
  }
  const bearing = Object.keys(bench.identity).filter(
    (key) => !["task", "judge_model", "seed_prompts_sha256"].includes(key),
  );
  const changes = differences(picked<unknown>(manifest.identity, bearing), bench.identity, "");
  if (changes.length > 0)
    bench.meter.notify(`This is not the team that the job tested: ${changes.join("; ")}.`);
  if (verdict === "worse")
    bench.meter.notify("These prompts did worse on the test rows than the seed prompts.");
}
