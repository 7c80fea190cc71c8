import { z } from "zod";
import { about, aboutScoring, count, text } from "../../../base/fields.ts";
import { dataOption } from "../../../data/benchmark-files.ts";
import { sandboxOption } from "../../../sandbox/option.ts";

const EVALS = [
  "auto",
  "docker",
  "podman",
  "apptainer",
  "singularity",
  "local",
  "structural",
  "none",
] as const;

const place = (description: string) =>
  text()
    .optional()
    .meta({ ...about("folder", description), affectsScores: false });
const chars = (variable: string, usual: number, description: string) =>
  count(100)
    .prefault(() => Number(process.env[variable] || usual))
    .meta(about("n", description));

export const OPTIONS = z.object({
  data: dataOption(),
  subset: text().default("test").meta(about("split", "the split of the data set")),
  repo: place("a local git repository with the rows' commits, or a folder of them as <owner>/<name>"),
  pythonEnv: place("a ready virtual or conda environment, in place of an image or a built one"),
  eval: z
    .enum(EVALS)
    .default("auto")
    .meta(
      aboutScoring(
        "how",
        "run the tests in docker, podman, apptainer or a local environment; structural only looks for a diff, and none only collects",
        ["structural"],
      ),
    ),
  skipEval: z.boolean().default(false).describe("the same as --eval none"),
  testTimeout: z
    .number()
    .positive()
    .max(86_400)
    .default(1800)
    .meta(aboutScoring("seconds", "the time for a row's tests")),
  testNetwork: z
    .boolean()
    .default(false)
    .meta(aboutScoring("", "let the tests, and so a patch's code, reach the network")),
  sandbox: sandboxOption(),
  shellSandbox: z
    .boolean()
    .default(() => process.env.SWE_SHELL_SANDBOX !== "0")
    .describe("run shell_exec on this machine, with no walls"),
  sifDir: place("where Apptainer's images are kept, as <id>.sif (default: SWE_SIF_DIR, else the cache)"),
  workdirRoot: place("where checkouts are made (default: the cache)"),
  keepWorkdirs: z.boolean().default(false).meta({ description: "keep the checkouts", affectsScores: false }),
  problemChars: chars("SWE_PROBLEM_CHAR_BUDGET", 16_000, "how much of an issue the team reads"),
  hintsChars: chars("SWE_HINTS_CHAR_BUDGET", 4000, "how much of its hints"),
});

export type SweOptions = z.output<typeof OPTIONS>;

export const onlyCollects = (options: SweOptions) => options.skipEval || options.eval === "none";
export const runsTests = (options: SweOptions) => !onlyCollects(options) && options.eval !== "structural";
