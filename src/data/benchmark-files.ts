import { statSync } from "node:fs";
import { basename, join } from "node:path";
import { SetupError } from "../base/errors.ts";
import { about, text } from "../base/fields.ts";
import type { LoadContext } from "./source.ts";

/** Where a benchmark's rows are on the Hugging Face Hub. */
export interface HubFiles {
  repo: string;
  revision: string;
  files: readonly string[];
}

/** The option `--data`. The rows are compared when work resumes, so their path need not be. */
export const dataOption = () =>
  text()
    .optional()
    .meta({ ...about("path", "the rows, from a file or folder and not from the Hub"), affectsScores: false });

/** The local paths of a benchmark's files: those that `--data` gives, else the Hub's. */
export async function benchmarkFiles(
  hub: HubFiles,
  data: string | undefined,
  context: LoadContext,
): Promise<string[]> {
  if (data === undefined) {
    const { hubSnapshot } = await import("../base/hub.ts");
    const snapshot = await hubSnapshot({
      repo: { type: "dataset", name: hub.repo },
      revision: hub.revision,
      ...context,
    });
    return snapshot.fetch([...hub.files]);
  }
  if (!statSync(data, { throwIfNoEntry: false })?.isDirectory()) return [data];
  const isFile = (path: string) => statSync(path, { throwIfNoEntry: false })?.isFile();
  const found = hub.files.flatMap(
    (file) => [join(data, file), join(data, basename(file))].find(isFile) ?? [],
  );
  if (found.length > 0) return found;
  throw new SetupError({
    problem: `${data} holds none of: ${hub.files.join(", ")}.`,
    mend: "Give --data the file itself.",
  });
}
