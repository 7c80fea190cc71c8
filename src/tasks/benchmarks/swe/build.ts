import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { digest } from "../../../base/digest.ts";
import { messageOf, SetupError } from "../../../base/errors.ts";
import type { Notify } from "../../../base/progress.ts";
import { clip } from "../../../base/text.ts";
import { outputOf } from "../../../sandbox/backend.ts";
import { stopWords } from "../../../sandbox/job.ts";
import type { Sandbox } from "../../../sandbox/sandbox.ts";
import { cachedFolder } from "../../../sandbox/scratch.ts";
import { sweCache } from "./cache.ts";
import { checkOut, type Source } from "./git.ts";
import type { Recipe } from "./harness.ts";
import { rowFault } from "./outage.ts";
import type { Issue } from "./rows.ts";
import { ENVIRONMENT, PROJECT, PROJECT_LIMITS, runScript, shellWord, type Testbed } from "./testbed.ts";

const BUILD_SECONDS = 3600;
const LOG_BYTES = 2 ** 26;
const MOST_LOG_CHARS = 1200;
/** How micromamba and pip tell of a server that they could not reach. */
const OUTAGE =
  /Download error|Transfer finalized, status: (?:429|5)|Retry\(total=0|Read timed out|Connection broken/;
const FOR_PIP = /^(?:PIP_\w+|(?:https?|no|all)_proxy|SSL_CERT_\w+|REQUESTS_CA_BUNDLE)$/i;

const EnvironmentFile = z.object({
  dependencies: z.array(z.union([z.string(), z.object({ pip: z.array(z.string()) })])).default([]),
});

interface Plan {
  issue: Issue;
  source: Source;
  recipe: Recipe;
}

/** A row's environment and installed project, built once into the cache. */
export async function builtTestbed(
  sandbox: Sandbox,
  plan: Plan,
  signal: AbortSignal,
  notify: Notify,
): Promise<Testbed> {
  const testbedIn = (folder: string, writable: boolean): Testbed => ({
    kind: "built",
    sandbox,
    bin: `${ENVIRONMENT}/bin`,
    mounts: [
      { from: join(folder, "environment"), to: ENVIRONMENT, writable },
      { from: join(folder, "project"), to: PROJECT, writable },
    ],
  });
  const { issue, source, recipe } = plan;
  const name = `${issue.repo.replace("/", "__")}-${digest([source.commit, issue.version, recipe]).slice(0, 16)}`;
  const built = await cachedFolder(sweCache("environments", name), async (folder) => {
    notify(`Building the environment of ${issue.id}.`);
    const { dependencies } = EnvironmentFile.parse(parse(recipe.environment) ?? {});
    // The spec's Python wins over the file's.
    const conda = dependencies.flatMap((one) =>
      typeof one === "string" && !/^(?:-|python(?![\w-]))/.test(one) ? one : [],
    );
    const pip = dependencies.flatMap((one) => (typeof one === "string" ? [] : one.pip));
    await createEnvironment(join(folder, "environment"), [...recipe.conda, ...conda], signal);
    await checkOut(source, join(folder, "project"), signal);
    await install(testbedIn(folder, true), plan, [recipe.requirements, ...pip].join("\n"), signal);
  });
  return testbedIn(built, false);
}

async function createEnvironment(folder: string, packages: string[], signal: AbortSignal): Promise<void> {
  // Copies, since a link would let a project's set-up change conda's own cache. `--quiet` would hide its errors.
  const create = ["create", "--yes", "--always-copy", "--prefix", folder, "--relocate-prefix", ENVIRONMENT];
  const args = [...create, "--override-channels", "--channel", "conda-forge", ...packages];
  await outputOf("micromamba", args, { signal, timeout: BUILD_SECONDS * 1000, maxBuffer: LOG_BYTES }).catch(
    (error) => {
      if (error.cause.code !== "ENOENT")
        throw buildFault("Its conda packages could not be installed", error.cause.stderr || messageOf(error));
      throw new SetupError({
        problem: "A local environment is built with micromamba, which is not installed.",
        mend: "Install it, or Docker, Podman or Apptainer; or give --python-env a ready environment.",
      });
    },
  );
}

/** A project's set-up is code of the data set, so it runs in the sandbox. No patch has been applied yet. */
async function install(
  testbed: Testbed,
  { issue, recipe }: Plan,
  requirements: string,
  signal: AbortSignal,
): Promise<void> {
  const settings = Object.entries(process.env).flatMap(([name, value = ""]) =>
    FOR_PIP.test(name) ? `export ${name}=${shellWord(value)}` : [],
  );
  const lines = [
    ...settings,
    "exec 2>&1; set -e; unset PYTHONPATH",
    // Many projects take their version from a tag, and a checkout has no history.
    ...(issue.version ? [`git tag -- ${issue.version}`] : []),
    ...(requirements.trim() ? ["python -m pip install -r ~/requirements.txt"] : []),
    ...recipe.commands,
  ];
  const limits = { ...PROJECT_LIMITS, fileBytes: 2 ** 31, seconds: BUILD_SECONDS, outputBytes: LOG_BYTES };
  const outcome = await runScript(testbed, {
    lines,
    files: { "requirements.txt": requirements },
    online: true,
    limits,
    signal,
  });
  if (outcome.ending === "exit" && outcome.exitCode === 0) return;
  throw buildFault(`Its set-up ${stopWords(outcome, limits) ?? "failed"}`, outcome.stdout);
}

function buildFault(problem: string, log: string): Error {
  const end = clip(log.trim(), MOST_LOG_CHARS, 0);
  return rowFault(`${problem}:\n${end}`, OUTAGE.test(end));
}
