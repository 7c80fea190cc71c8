import { parse } from "node:path";
import { digest } from "../base/digest.ts";
import { SetupError } from "../base/errors.ts";
import { isModulePath, loadModule } from "../base/modules.ts";
import { flagOf, quote } from "../base/text.ts";
import { DATA_OPTIONS, type DataChoice } from "../data/options.ts";
import { DATA_FORMS, dataSource } from "../data/source.ts";
import { resolveScorer } from "./scorers/index.ts";
import { SCORER_OPTIONS, type ScorerChoice } from "./scorers/options.ts";
import { type Task, type TaskDefinition, withDefaults } from "./task.ts";

export interface TaskChoice extends DataChoice, ScorerChoice {
  task: string | TaskDefinition;
}

export interface ResolvedTask {
  task: Task;
  /** Changes when the code that runs and scores a row changes. */
  codeId: string;
}

export async function resolveTask({ task, ...choice }: TaskChoice): Promise<ResolvedTask> {
  const source = typeof task === "string" ? dataSource(task, choice) : undefined;
  if (source) {
    const { scoring, codeId } = await resolveScorer(choice);
    return {
      task: withDefaults({ ...scoring, load: (_, context) => source.load(context) }, source.name),
      codeId,
    };
  }
  const stray = Object.entries(choice).find(
    ([key, value]) => value !== undefined && (key in DATA_OPTIONS || key in SCORER_OPTIONS),
  )?.[0];
  if (typeof task === "string" && !isModulePath(task)) {
    throw new SetupError({
      problem: `There is no task ${quote(task)}.`,
      mend: `Give the path of a data file (${DATA_FORMS.join(", ")}) or of a module that exports a task.`,
    });
  }
  if (stray) {
    throw new SetupError({
      problem: `${flagOf(stray)} is for data files, and this task is code.`,
      mend: "Leave it out.",
    });
  }
  if (typeof task !== "string") return { task: checked(task, "The task", "task"), codeId: codeDigest(task) };
  const { value, sourceSha256 } = await loadModule(task);
  return { task: checked(value, `The default export of ${task}`, parse(task).name), codeId: sourceSha256 };
}

function checked(value: unknown, subject: string, name: string): Task {
  if (typeof (value as TaskDefinition | undefined)?.load === "function") {
    return withDefaults(value as TaskDefinition, name);
  }
  throw new SetupError({
    problem: `${subject} has no load function.`,
    mend: "Make it with defineTask({ load }).",
  });
}

function codeDigest({ message, contract, tools, open, extract, sameAnswer, score }: TaskDefinition): string {
  const toolCode = tools?.flatMap(({ name, description, run }) => [name, description, run]) ?? [];
  return digest([message, contract, open, extract, sameAnswer, score, ...toolCode].map(String));
}
