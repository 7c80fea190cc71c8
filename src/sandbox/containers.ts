import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { cacheDir } from "../base/cache-dir.ts";
import { sha256 } from "../base/digest.ts";
import { cleanEnvironment, type OpenBackend, type OpenContext, outputOf } from "./backend.ts";
import { MOST_PROCESSES } from "./job.ts";

const NOBODY = "65534:65534";
const NO_TIMEOUT = 0;

const imageName = () => process.env.TEAMTUNE_SANDBOX_IMAGE || "docker.io/library/python:3.11-slim";

function tellOfPull({ onProgress }: OpenContext): void {
  onProgress?.({ kind: "notice", text: `Fetching the sandbox's image, ${imageName()}.` });
}

/** Docker and Podman take the same arguments. */
export function openEngine(engine: "docker" | "podman"): OpenBackend {
  return async (context) => {
    const { signal } = context;
    const image = imageName();
    // With no engine behind the client, this fails at once and says so.
    await outputOf(engine, ["version"], { signal });
    await outputOf(engine, ["image", "inspect", image], { signal }).catch(() => {
      tellOfPull(context);
      return outputOf(engine, ["pull", "--quiet", image], { signal, timeout: NO_TIMEOUT });
    });

    return ({ memoryBytes, folderBytes }) => {
      const name = `teamtune-${randomUUID()}`;
      // The files in /tmp are memory too.
      const allBytes = memoryBytes + folderBytes;
      return {
        argv: [
          engine,
          ...["run", "--rm", "--interactive", "--pull=never", "--log-driver=none", `--name=${name}`],
          ...["--network=none", "--read-only", `--tmpfs=/tmp:rw,exec,mode=1777,size=${folderBytes}`],
          ...[`--user=${NOBODY}`, "--cap-drop=ALL", "--security-opt=no-new-privileges"],
          `--pids-limit=${MOST_PROCESSES}`,
          ...(memoryBytes > 0 ? [`--memory=${allBytes}`, `--memory-swap=${allBytes}`] : []),
          ...["--entrypoint=env", image, ...cleanEnvironment(), "python3"],
        ],
        env: process.env,
        user: "shared",
        // A container outlives its client.
        cleanUp: async (wasKilled) => wasKilled && outputOf(engine, ["rm", "--force", name], {}),
      };
    };
  };
}

export const openApptainer: OpenBackend = async (context) => {
  // Variables such as APPTAINER_BIND would bring the user's folders in.
  const isOption = (name: string) => /^(?:APPTAINER|SINGULARITY)(?!_(?:CACHEDIR|TMPDIR)$)/.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOption(name)));
  await outputOf("apptainer", ["--version"], { signal: context.signal, env });
  const image = imageName().endsWith(".sif") ? imageName() : await pulledImage(context);
  return () => ({
    argv: [
      "apptainer",
      ...["exec", "--containall", "--no-init", "--no-eval", "--no-mount=home,cwd,hostfs,bind-paths"],
      ...["--net", "--network=none", "--pwd=/tmp", image, "env", ...cleanEnvironment(), "python3"],
    ],
    env,
    user: "shared",
  });
};

/** Given a registry's address, Apptainer would ask the registry on every run. */
async function pulledImage(context: OpenContext): Promise<string> {
  const path = join(cacheDir(), "images", `${sha256(imageName()).slice(0, 16)}.sif`);
  if (existsSync(path)) return path;
  tellOfPull(context);
  const partial = `${path}.${randomUUID()}.sif`;
  await mkdir(dirname(path), { recursive: true });
  try {
    const args = ["--quiet", "pull", partial, `docker://${imageName()}`];
    await outputOf("apptainer", args, { signal: context.signal, timeout: NO_TIMEOUT });
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
  return path;
}
