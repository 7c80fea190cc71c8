import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { cacheDir } from "../../base/cache-dir.ts";
import { digest } from "../../base/digest.ts";
import { messageOf, SetupError } from "../../base/errors.ts";
import { outputOf } from "../../sandbox/backend.ts";
import { pythonFile } from "../../sandbox/job.ts";
import { cachedFolder, sweep } from "../../sandbox/scratch.ts";
import { lastLines } from "../child.ts";
import type { Setting } from "../framework.ts";

/** What both frameworks and their pinned packages run on. uv fetches one where the machine has none. */
const PYTHON = ">=3.11,<3.14";
const INSTALL_MS = 3_600_000;

/** The folder of a framework's own virtual environment, which is made on first use. */
export async function environmentOf(name: string, { signal, onProgress }: Setting): Promise<string> {
  const requirements = pythonFile(`requirements/${name}.txt`);
  const version = digest([await readFile(requirements, "utf8"), process.platform, process.arch]).slice(0, 12);

  const uv = (...args: string[]) =>
    outputOf("uv", ["--quiet", ...args], { signal, timeout: INSTALL_MS }).catch((error) => {
      const { code, stderr } = error.cause;
      throw new SetupError({
        problem: `Could not set up ${name}: ${lastLines(stderr || messageOf(error))}.`,
        mend:
          code === "ENOENT"
            ? "Install it with: pip install uv"
            : "uv needs a way to PyPI, or to a mirror named in UV_DEFAULT_INDEX.",
        cause: error,
      });
    });

  return cachedFolder(join(cacheDir(), "frameworks", `${name}-${version}`), async (folder) => {
    await sweep();
    await uv("venv", "--no-project", "--python", PYTHON, folder);
    onProgress({ kind: "notice", text: `Installing ${name} into the cache, once.` });
    await uv("pip", "sync", "--python", folder, requirements);
  });
}
