import { existsSync } from "node:fs";
import { SetupError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";

/** A mistyped path must not become the rubric, so whatever looks like a path is read as one. */
const LIKE_A_PATH = /^(?:.*\.(?:txt|md)|[\w.~:-]*[/\\][!-~]*|[\w-]+\.[a-z]{2,4})$/i;

/** The text of `--rubric`, or of the file that it names. */
export async function readRubric(given: string | undefined): Promise<string> {
  if (given === undefined) {
    throw new SetupError({
      problem: "The scorer judge has no rubric.",
      mend: "Say what a good reply is with --rubric, as text or as the path of a file.",
    });
  }
  const rubric = (LIKE_A_PATH.test(given) || existsSync(given) ? await readText(given) : given).trim();
  if (rubric !== "") return rubric;
  throw new SetupError({
    problem: `The rubric ${given} is empty.`,
    mend: "Write in it what a good reply is.",
  });
}
