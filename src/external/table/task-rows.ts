import { z } from "zod";
import { SetupError } from "../../base/errors.ts";
import { groupBy, sum } from "../../base/lists.ts";
import type { Notify } from "../../base/progress.ts";
import { counted } from "../../base/text.ts";
import type { TaskRow } from "../../protocol/table/entry.ts";
import { type Artifacts, recorded, standing } from "../artifacts/record.ts";
import { storedFiles } from "../artifacts/stored-files.ts";
import { asFault } from "../fault.ts";
import { documentOf } from "../parser/documents.ts";
import { callParser, type Documents } from "../parser/parser.ts";
import type { ExternalTask, Stage } from "../task.ts";

const orNull = <Schema extends z.ZodType>(schema: Schema) => schema.nullable().default(null);

export const ParsedRow = z.object(
  {
    sample_id: orNull(z.union([z.string(), z.number()], "It must be a text or an integer")),
    metric: orNull(z.string("It must be a text")),
    prompt: orNull(z.unknown()),
    output: orNull(z.unknown()),
    eval_score: orNull(z.union([z.number(), z.boolean(), z.string()], "It must be a finite number, or null")),
  },
  "It must be a mapping",
);

/** A failed call may have become a score, so the rows cannot be trusted. */
export class RowsWithheld extends SetupError {}

/** The rows of a run's folder, through the task's parser. Where there are none, it throws the reason. */
export async function rowsOfRun(
  task: ExternalTask,
  { folder, artifacts }: { folder: string; artifacts: Artifacts },
  { signal, warn }: { signal: AbortSignal; warn: Notify },
): Promise<TaskRow[]> {
  const first = task.stages.includes("inference") ? "inference" : "eval";
  if (!standing(artifacts[first])) {
    throw new SetupError({
      problem: `${task.adapter} announced no ${first} artifact${artifacts[first] ? " in its latest run" : ""}.`,
      mend: `It must call: emit_artifact ${first} PATH`,
    });
  }
  const read = (stage: Stage) => documentsOf(task, folder, stage, artifacts, warn);
  const documents = { inference: await read("inference"), eval: await read("eval") };
  const rows = (await callParser(task, documents, signal)).map((row, index) => {
    const { data, error } = ParsedRow.safeParse(row);
    if (data) return data;
    const [{ path = [], message = "" } = {}] = error.issues;
    throw new SetupError({
      problem: `The parser ${task.loader_parser} gave a bad ${path.join() || "value"} in row ${index + 1}.`,
      mend: `${message}.`,
    });
  });
  if (rows.length === 0) {
    throw new SetupError({
      problem: `The parser ${task.loader_parser} gave no row for ${documents[first][0]?.native}.`,
      mend: "Check that the file holds samples, and that the parser expects its shape.",
    });
  }
  if (rows.every(({ eval_score }) => eval_score !== null) && failedCalls(artifacts) > 0) {
    throw new RowsWithheld({
      problem: `${counted(failedCalls(artifacts), "model call")} failed, yet no row is unscored. A failure may have become a score, so the rows are left out of the table.`,
      mend: "Run the task again; the replies that came are in the cache.",
    });
  }
  return rows;
}

async function documentsOf(
  task: ExternalTask,
  folder: string,
  stage: Stage,
  artifacts: Artifacts,
  warn: Notify,
) {
  const artifact = standing(artifacts[stage]);
  const documents: Documents[Stage] = [];
  if (!artifact) return documents;
  const { native_path, native_type, exists } = artifact;
  const fault = (what: string) =>
    new SetupError({
      problem: `The ${stage} artifact ${native_path} ${what}.`,
      mend: `Check the path that ${task.adapter} announces.`,
    });
  if (!exists) throw fault("does not exist");
  for (const file of await storedFiles(folder, task.root, artifact)) {
    try {
      documents.push({ native: file.native, json: await documentOf(file) });
    } catch (error) {
      // A folder may hold files that the parser never wanted.
      if (native_type !== "directory") throw error;
      warn(`${asFault(error).problem} It is left out.`);
    }
  }
  if (documents.length === 0) throw fault("holds no readable .json, .jsonl or .csv file of its own");
  return documents;
}

function failedCalls(artifacts: Artifacts): number {
  const current = recorded(artifacts).flatMap(([, artifact]) => standing(artifact) ?? []);
  // Within one attempt, the later stage carries the whole count.
  return sum([...new Map(current.map(({ attempt, failed_calls = 0 }) => [attempt, failed_calls])).values()]);
}

/** What a reader of these rows should know. */
export function doubtsAbout(rows: readonly TaskRow[], artifacts: Artifacts): string[] {
  const named = rows.filter(({ sample_id }) => sample_id !== null);
  const byKey = groupBy(named, ({ sample_id, metric }) => JSON.stringify([String(sample_id), metric]));
  const [twin] = [...byKey.values()].find(({ length }) => length > 1) ?? [];
  const text = rows.find(({ eval_score }) => typeof eval_score === "string");
  const failed = failedCalls(artifacts);
  return [
    ...recorded(artifacts).flatMap(([stage, artifact]) => {
      const { partial, exit_code, older_files, native_path } = standing(artifact) ?? {};
      return [
        partial &&
          `The ${stage} output is from an adapter that failed with exit ${exit_code}, and may be partial.`,
        older_files &&
          `The ${stage} artifact ${native_path} has ${counted(older_files, "file")} from before its run. Make sure that no other run wrote there.`,
      ];
    }),
    artifacts.eval &&
      !standing(artifacts.eval) &&
      "The rows have no scores, since the earlier ones no longer count.",
    failed > 0 &&
      `${counted(failed, "model call")} failed. Make sure that the task left those rows unscored.`,
    twin &&
      `${counted(named.length, "row")} have only ${counted(byKey.size, "distinct pair")} of sample_id and metric; ${JSON.stringify(twin.sample_id)} is repeated. A join on them will go wrong.`,
    text &&
      `Some scores are text, such as ${JSON.stringify(text.eval_score).slice(0, 80)}. Have the parser give numbers.`,
  ].filter((doubt) => typeof doubt === "string");
}
