import { parse } from "node:path";
import { z } from "zod";
import { digest } from "../base/digest.ts";
import { messageOf, PausedError, SetupError } from "../base/errors.ts";
import { isModulePath, loadModule } from "../base/modules.ts";
import { asText, flagOf, quote } from "../base/text.ts";
import { parseOptions } from "../base/validate.ts";
import { type Row, SPLIT_NAMES } from "../data/row.ts";
import { isTablePath, TABLE_ENDINGS } from "../data/table.ts";
import { type ColumnChoice, readRows } from "../data/table-rows.ts";
import { ANSWER_CONTRACT } from "./answer-line.ts";
import { scoreExact } from "./scorers/exact.ts";
import { type Task, type TaskDefinition, withDefaults } from "./task.ts";

export interface TaskChoice extends ColumnChoice {
  task: string | TaskDefinition;
  scorer?: "exact";
}

export interface ResolvedTask {
  task: Task;
  /** Changes when the code that runs and scores a row changes. */
  codeId: string;
}

export async function resolveTask({ task, ...forFiles }: TaskChoice): Promise<ResolvedTask> {
  if (typeof task === "string" && isTablePath(task)) {
    const definition = { load: () => readRows(task, forFiles) };
    return { task: withDefaults(definition, parse(task).name), codeId: forFiles.scorer ?? "exact" };
  }
  const stray = (["inputColumn", "answerColumn", "scorer"] as const).find(
    (key) => forFiles[key] !== undefined,
  );
  if (typeof task === "string" && !isModulePath(task)) {
    throw new SetupError({
      problem: `There is no task ${quote(task)}.`,
      mend: `Give the path of a data file (${TABLE_ENDINGS.join(", ")}) or of a module that exports a task.`,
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

const Rows = z.array(
  z.object({
    id: z.string().min(1),
    input: z.unknown().refine((input) => input !== undefined, "Missing"),
    split: z.enum(SPLIT_NAMES).optional(),
  }),
);

export function parseTaskOptions(task: Task, given: Record<string, unknown>): Record<string, unknown> {
  return parseOptions(task.options ?? z.object({}), given, flagOf);
}

export async function loadRows(task: Task, options: Record<string, unknown>): Promise<readonly Row[]> {
  let rows: readonly Row[];
  try {
    rows = await task.load(options);
  } catch (cause) {
    if (cause instanceof SetupError || cause instanceof PausedError) throw cause;
    const problem = `The task ${task.name} did not load its rows: ${messageOf(cause)}.`;
    throw new SetupError({ problem, mend: "Mend its load function.", cause });
  }
  const [fault] = Rows.min(1).safeParse(rows).error?.issues ?? [];
  if (fault) {
    throw new SetupError({
      problem: `The task ${task.name} gave bad rows (${["rows", ...fault.path].join(".")}: ${fault.message}).`,
      mend: "Return a list of { id, input, gold }, where each id is a string.",
    });
  }
  const unreachable = task.score === scoreExact && rows.find(({ gold }) => !isOneLine(asText(gold ?? "")));
  if (unreachable && task.contract === ANSWER_CONTRACT) {
    throw new SetupError({
      problem: `Row ${quote(unreachable.id)} has no gold answer that fits on one line, so no reply could match it.`,
      mend: "Give it a short one, or score it another way.",
    });
  }
  const ids = new Set<string>();
  const repeated = rows.find(({ id }) => ids.size === ids.add(id).size);
  if (!repeated) return rows;
  throw new SetupError({
    problem: `Two rows of ${task.name} have the id ${quote(repeated.id)}.`,
    mend: "Give each row an id of its own.",
  });
}

function isOneLine(text: string): boolean {
  return /^.+$/.test(text.trim());
}
