import { dirname, join, parse } from "node:path";
import type { Command } from "commander";
import { z } from "zod";
import { count, text, word } from "../../base/fields.ts";
import { isRecord } from "../../base/json.ts";
import { flagOf } from "../../base/text.ts";
import { checkedAt, openYaml } from "../../base/yaml-file.ts";
import { chosenFiles, EVERY_TASK, isYamlPath, TASK_NAME, taskFiles } from "../../external/discovery.ts";
import { ExternalFault } from "../../external/fault.ts";
import { benchmarkNamed, findTaskCode } from "../../tasks/find.ts";
import { flagsOf, readConfig, type Values } from "../config.ts";
import { peek } from "../flags.ts";
import { asConfiguration } from "./faults.ts";

/** CreativityPrism's run config, which is told from ours by its `inference_model`. It ignores other keys. */
const TheirConfig = z.object({
  task: text(),
  inference_model: text(),
  judge_model: text().nullish(),
  label: word().nullish(),
  limit: count(1).nullish(),
});

/** Whether the command line is about external tasks, which have flags of their own. If so, gives its config's values. */
export async function externalChoice(command: Command): Promise<Values | undefined> {
  const typed = peek(command);
  if (!typed) return undefined;
  const { flags, configPath } = typed;
  // A config that cannot be read is told of by whichever reader comes next.
  const opened = configPath === undefined ? undefined : await openYaml(configPath).catch(() => undefined);
  const written = isRecord(opened?.value) ? opened.value : {};

  if (configPath !== undefined && opened && "inference_model" in written) {
    const clash = ["task", "model", "judgeModel", "label", "runId", "limit"]
      .map(flagOf)
      .find((flag) => flag.slice(2) in flags);
    if (clash)
      throw new ExternalFault("flags", {
        problem: `${configPath} sets what ${clash} would.`,
        mend: "Give one of them.",
      });
    const config = await asConfiguration(async () => checkedAt(opened.place, TheirConfig, written));
    const { task, inference_model: model, judge_model, label, limit } = config;
    return {
      task,
      model,
      judgeModel: judge_model ?? undefined,
      label: label ?? parse(configPath).name,
      limit: limit ?? undefined,
    };
  }
  const task = typed.task ?? written.task ?? written.dataset;
  const isLabelled = "label" in flags || "run-id" in flags || "label" in written;
  const isAskedFor =
    task === undefined
      ? command.name() === "check" && configPath === undefined && taskFiles().size > 0
      : await namesExternalTask(
          task,
          isLabelled,
          typed.task === undefined ? dirname(configPath ?? ".") : ".",
        );
  if (typed.task === undefined && ("list-tasks" in flags || "list-models" in flags)) return {};
  if (!isAskedFor) return undefined;
  // Before the flags are read, since those of a mistyped task of teamtune's own would be refused first.
  if (typeof task === "string" && task !== EVERY_TASK) await asConfiguration(async () => chosenFiles(task));
  if (configPath === undefined) return {};
  const { ExternalFlags } = await import("../../external/options.ts");
  return asConfiguration(
    async () => (await readConfig(configPath, async () => flagsOf(ExternalFlags))).values,
  );
}

/** A task of teamtune's own keeps its name, unless an external one has it too and the run has a label. */
export async function namesExternalTask(task: unknown, isLabelled = false, folder = "."): Promise<boolean> {
  if (typeof task !== "string") return false;
  if (!TASK_NAME.test(task)) return isYamlPath(task);
  const isOwn = benchmarkNamed(task) ?? (await findTaskCode(join(folder, task)));
  return isOwn
    ? isLabelled && taskFiles().has(task)
    : isLabelled || task === EVERY_TASK || taskFiles().has(task);
}
