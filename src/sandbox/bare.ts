import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { environment, type OpenBackend } from "./backend.ts";
import { hostPython } from "./host-python.ts";

/** `--sandbox none`: the limits, a clean environment and a folder of its own, but no walls. */
export const openBare: OpenBackend = async ({ signal }) => {
  const { executable } = await hostPython(signal);
  return () => {
    const folder = mkdtempSync(join(tmpdir(), "teamtune-code-"));
    return {
      argv: [executable],
      env: environment(folder),
      user: "shared",
      cleanUp: () => rm(folder, { recursive: true, force: true }),
    };
  };
};
