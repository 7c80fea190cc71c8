import { z } from "zod";
import { messageOf, SetupError } from "../../../base/errors.ts";
import type { Notify } from "../../../base/progress.ts";
import { outputOf } from "../../../sandbox/backend.ts";
import { hostPython } from "../../../sandbox/host-python.ts";
import { pythonSource } from "../../../sandbox/job.ts";
import { cachedFolder } from "../../../sandbox/scratch.ts";
import { sweCache } from "./cache.ts";
import type { Fix, Issue } from "./rows.ts";

/** One release, so that scores repeat. Version 5 needs columns that the data set lacks. */
export const HARNESS = "swebench==4.1.0";
const PACKAGES = [HARNESS, "unidiff==0.7.5"];
const TIMEOUT_MS = 600_000;

const Texts = z.array(z.string());
const Recipe = z.object({
  conda: Texts,
  /** The text of an `environment.yml`. */
  environment: z.string(),
  requirements: z.string(),
  commands: Texts,
});
export type Recipe = z.infer<typeof Recipe>;

export type Harness = Awaited<ReturnType<typeof openHarness>>;

/** The official package's knowledge of each project, through `python/swe_harness.py`. */
export async function openHarness(signal: AbortSignal, notify: Notify) {
  // What is on PATH may be a slow shim.
  const { executable } = await hostPython(signal).catch(refuse);
  const python = (args: string[], input?: string) =>
    outputOf(executable, args, { input, signal, timeout: TIMEOUT_MS, maxBuffer: 2 ** 28 });
  const folder = await cachedFolder(sweCache(HARNESS.replace("==", "-")), async (target) => {
    notify(`Installing ${HARNESS} into the cache.`);
    // What it depends on takes 500 MB, and serves only the parts that are not used.
    const install = ["install", "--quiet", "--no-input", "--no-deps", "--only-binary=:all:"];
    await python(["-m", "pip", ...install, "--target", target, ...PACKAGES]).catch(refuse);
  });

  async function ask<Reply>(
    schema: z.ZodType<Reply>,
    question: string,
    issue: Issue,
    more = {},
  ): Promise<Reply> {
    const args = ["-I", "-c", pythonSource("swe_harness.py"), folder, question];
    return schema.parse(JSON.parse(await python(args, JSON.stringify({ ...issue, ...more }))));
  }
  return {
    /** Null where swebench has no spec for the row's repository and version. */
    image: (issue: Issue) => ask(z.string().nullable(), "image", issue),
    recipe: (issue: Issue, repository: string) => ask(Recipe, "recipe", issue, { repository }),
    /** The lines of bash that put a row's tests in place and run them. */
    script: (issue: Issue, fix: Fix, kind: string) => ask(Texts, "script", issue, { ...fix, kind }),
    /** The status of each of the row's tests that the log tells of. */
    statuses: (issue: Issue, fix: Fix, log: string) =>
      ask(z.record(z.string(), z.string()), "statuses", issue, { ...fix, log }),
  };
}

function refuse(cause: unknown): never {
  throw new SetupError({
    problem: `Could not install ${HARNESS} (${messageOf(cause)}).`,
    mend: "It needs python3 of 3.10 or newer, with pip and a way to PyPI.",
    cause,
  });
}
