import { readdirSync } from "node:fs";
import { delimiter, join, parse } from "node:path";
import { SetupError } from "../base/errors.ts";
import { isFolder } from "../base/files.ts";
import { quote } from "../base/text.ts";

export const EVERY_TASK = "all";
export const TASK_NAME = /^[a-z0-9_]+$/;
const INCLUDE_PATHS = ["CREATIVITYPRISM_INCLUDE_PATH", "TEAMTUNE_INCLUDE_PATH"];
/** A task may lie in a folder that holds teamtune's own files too. */
const NO_TASKS = ["teamtune", "team", "models"];

export const isYamlPath = (name: string) => /\.ya?ml$/i.test(name);

export function requireTaskName(name: string, subject: string): void {
  if (TASK_NAME.test(name) && name !== EVERY_TASK) return;
  throw new SetupError({
    problem: `${subject} cannot name a task.`,
    mend: `Use small letters, digits and _, and not "${EVERY_TASK}".`,
  });
}

/** The YAML of every external task, by its name. No file is opened, so a bad one stops no other task. */
export function taskFiles(): Map<string, string> {
  const included = INCLUDE_PATHS.flatMap((variable) => process.env[variable]?.split(delimiter) ?? []);
  const folders = [join("registry", "tasks"), ...included.map((folder) => folder.trim())].filter((folder) =>
    isFolder(folder),
  );
  return new Map(
    folders.flatMap((folder) =>
      readdirSync(folder)
        .sort()
        .flatMap((file): [string, string][] => {
          const { name, ext } = parse(file);
          return ext === ".yaml" && !/^[_.]/.test(name) && !NO_TASKS.includes(name)
            ? [[name, join(folder, file)]]
            : [];
        }),
    ),
  );
}

/** What `--task` stands for: a name, `all`, or the path of a YAML. */
export function chosenFiles(task: string): string[] {
  if (isYamlPath(task)) return [task];
  const known = taskFiles();
  const found = task === EVERY_TASK ? [...known.values()] : [known.get(task) ?? []].flat();
  if (found.length > 0) return found;
  throw new SetupError({
    problem: `There is no external task ${task === EVERY_TASK ? "" : `${quote(task)} `}in registry/tasks or on TEAMTUNE_INCLUDE_PATH.`,
    mend:
      known.size > 0
        ? `Choose one of: ${[...known.keys()].sort().join(", ")}. teamtune list shows the built-in ones, and a data file needs its ending.`
        : "Give the path of its YAML or data file, or write a task with: teamtune init --external NAME",
  });
}
