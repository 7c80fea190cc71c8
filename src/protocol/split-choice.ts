import { SetupError } from "../base/errors.ts";
import type { LoadContext } from "../data/source.ts";
import { readSplitsFile } from "../data/split-files.ts";
import type { SplitChoice } from "../data/splits.ts";
import type { Task } from "../tasks/task.ts";

/** What `--splits` asks for: sizes, the published lists, or a file of lists. */
export async function splitChoice(
  text: string | undefined,
  task: Task,
  context: LoadContext,
): Promise<SplitChoice> {
  if (text === undefined) return { ids: task.splits };
  if (text === "paper") {
    if (task.paperSplits) return { ids: await task.paperSplits(context) };
    throw new SetupError({
      problem: `MAS-PromptBench published no splits of ${task.name}.`,
      mend: "Give --splits sizes or a file, or leave it out.",
    });
  }
  if (/\.json$/i.test(text)) return { ids: await readSplitsFile(text) };
  const [train = 0, validation = 0, test = 0] = text.split("/").map(Number);
  return { sizes: { train, validation, test }, ids: task.splits };
}
