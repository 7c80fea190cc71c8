import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import pLimit from "p-limit";
import { messageOf, PausedError, SetupError } from "../../../base/errors.ts";
import { type Notify, notifier } from "../../../base/progress.ts";
import type { LoadContext } from "../../../data/source.ts";
import type { SandboxName } from "../../../sandbox/option.ts";
import { openImage, openSandbox, type Sandbox } from "../../../sandbox/sandbox.ts";
import { remove, scratchFolder, sweep } from "../../../sandbox/scratch.ts";
import { builtTestbed } from "./build.ts";
import { sweCache } from "./cache.ts";
import { findCommit, localRepository, mirror, plainGit, type Source } from "./git.ts";
import { HARNESS, type Harness, openHarness } from "./harness.ts";
import { runsTests, type SweOptions } from "./options.ts";
import { pauseOnFullDisk, rowFault } from "./outage.ts";
import type { Issue } from "./rows.ts";
import { ENVIRONMENT, readyTestbed, type Testbed } from "./testbed.ts";

const ENGINES: readonly SandboxName[] = ["docker", "podman", "apptainer"];
/** A registry refuses a name that it lacks as it does a private one. */
const NO_SUCH_IMAGE =
  /manifest.unknown|access (?:to the resource is )?denied|authentication required|: not found/i;
const MOST_FETCHES_AND_BUILDS = 4;

/** What one piece of work runs its rows on. Each part is made once, when a row first needs it. */
export class Site {
  readonly signal: AbortSignal;
  readonly #notify: Notify;
  readonly #made = new Map<string, Promise<unknown>>();
  readonly #inTurn = pLimit(MOST_FETCHES_AND_BUILDS);

  constructor(
    readonly options: SweOptions,
    private readonly context: LoadContext,
  ) {
    this.signal = context.signal;
    this.#notify = notifier(context.onProgress);
  }

  /** Finds the faults that no row is to blame for. */
  async open(): Promise<void> {
    const { options, signal } = this;
    await plainGit(["--version"], { signal }).catch((cause) => {
      throw new SetupError({
        problem: `This task needs git (${messageOf(cause)}).`,
        mend: "Install it.",
        cause,
      });
    });
    for (const root of [undefined, options.workdirRoot]) await sweep(root);
    await scratchFolder(options.workdirRoot).then(remove, (cause) => {
      throw new SetupError({
        problem: `No checkout can be made (${messageOf(cause)}).`,
        mend: "Give --workdir-root a folder that can be written.",
        cause,
      });
    });
    if (options.keepWorkdirs)
      this.#notify(`Checkouts are kept in ${options.workdirRoot ?? sweCache("scratch")}.`);
    if (!options.shellSandbox || options.sandbox === "none")
      this.#notify("Code that a model writes runs with no sandbox: it can reach your files and the network.");
    if (!options.shellSandbox) await this.#ready("none");
    if (!options.shellSandbox && !runsTests(options)) return;

    const sandbox = await this.#chosen();
    if (options.pythonEnv) await this.#ready(sandbox.name);
    const place = ENGINES.includes(sandbox.name)
      ? `swebench's images, under ${sandbox.name}`
      : `${options.pythonEnv ? "a ready" : "a local"} environment, under ${sandbox.name}`;
    this.context.record?.("sandbox", place);
    if (!runsTests(options)) return;
    await this.harness();
    this.context.record?.("harness", HARNESS);
    this.#notify(`Tests run in ${place}.`);
  }

  /** A row's own fault is remembered too. An outage is not. */
  once<Made>(key: string, make: () => Promise<Made>): Promise<Made> {
    const made = (this.#made.get(key) as Promise<Made> | undefined) ?? make().catch(pauseOnFullDisk);
    this.#made.set(key, made);
    made.catch((error) => error instanceof PausedError && this.#made.delete(key));
    return made;
  }

  harness(): Promise<Harness> {
    return this.once("harness", () => openHarness(this.signal, this.#notify));
  }

  repository(repo: string): Promise<string> {
    const { repo: folder } = this.options;
    return this.once(`repository ${repo}`, () =>
      folder ? localRepository(folder, repo, this.signal) : mirror(repo, this.signal, this.#notify),
    );
  }

  source({ repo, commit }: Issue): Promise<Source> {
    return this.once(`source ${repo} ${commit}`, async () => {
      const repository = await this.repository(repo);
      return {
        repository,
        commit: await this.#inTurn(findCommit, repository, commit, !this.options.repo, this.signal),
      };
    });
  }

  shellTestbed(issue: Issue): Promise<Testbed> {
    return this.options.shellSandbox ? this.testbed(issue) : this.#ready("none");
  }

  testbed(issue: Issue): Promise<Testbed> {
    return this.once(`testbed ${issue.id}`, async () => {
      const { options, signal } = this;
      const sandbox = await this.#chosen();
      if (ENGINES.includes(sandbox.name)) return this.#inTurn(() => this.#image(sandbox, issue));
      if (options.pythonEnv || sandbox.name === "none" || !runsTests(options))
        return this.#ready(sandbox.name);
      const source = await this.source(issue);
      return this.#inTurn(async () => {
        const recipe = await (await this.harness()).recipe(issue, source.repository);
        return builtTestbed(sandbox, { issue, source, recipe }, signal, this.#notify);
      });
    });
  }

  async #image(engine: Sandbox, issue: Issue): Promise<Testbed> {
    const name = await (await this.harness()).image(issue);
    if (!name)
      throw new Error(
        `swebench has no image for ${issue.repo} at version "${issue.version}". Give --eval local.`,
      );
    const folder = this.options.sifDir ?? process.env.SWE_SIF_DIR;
    const image = {
      name: `docker.io/${name}`,
      platform: "linux/amd64",
      file: folder ? resolve(folder, `${issue.id}.sif`) : undefined,
    };
    const sandbox = await openImage(engine, image, this.context).catch((error) => {
      const problem = `Its image ${name} did not start under ${engine.name}: ${messageOf(error)}.`;
      throw rowFault(problem, !NO_SUCH_IMAGE.test(problem));
    });
    return { kind: "image", sandbox, bin: `${ENVIRONMENT}/bin`, mounts: [] };
  }

  #chosen(): Promise<Sandbox> {
    return this.#sandbox(namedSandbox(this.options));
  }

  #sandbox(name: SandboxName | undefined): Promise<Sandbox> {
    return this.once(`sandbox ${name}`, () =>
      openSandbox(name, { signal: this.signal }, [...ENGINES, "bubblewrap"]),
    );
  }

  #ready(sandbox: SandboxName): Promise<Testbed> {
    return this.once(`ready ${sandbox}`, async () => {
      const { pythonEnv } = this.options;
      const python = pythonEnv && resolve(pythonEnv, "bin", "python3");
      if (python && !existsSync(python))
        throw new SetupError({
          problem: `There is no ${join(pythonEnv, "bin", "python3")}.`,
          mend: "Give --python-env the folder of a virtual or conda environment.",
        });
      return readyTestbed(await this.#sandbox(sandbox), python, this.signal);
    });
  }
}

/** The sandbox that the options leave no choice about. */
function namedSandbox({ eval: how, sandbox, pythonEnv }: SweOptions): SandboxName | undefined {
  const engine = ENGINES.find((name) => name === (how === "singularity" ? "apptainer" : how));
  const isLocal = how === "local" || pythonEnv !== undefined;
  const named = sandbox ?? engine ?? (isLocal ? "bubblewrap" : undefined);
  if ((!engine || engine === named) && !(isLocal && named && ENGINES.includes(named))) return named;
  const given = [
    how !== "auto" && `--eval ${how}`,
    sandbox && `--sandbox ${sandbox}`,
    pythonEnv && "--python-env",
  ];
  throw new SetupError({
    problem: `${given.filter(Boolean).join(" and ")} name different places to run in.`,
    mend: "Leave one out.",
  });
}
