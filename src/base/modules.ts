import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import * as zod from "zod";
import { sha256 } from "./digest.ts";
import { messageOf, SetupError } from "./errors.ts";
import { readText } from "./files.ts";

export interface UserModule {
  /** The default export. */
  value: unknown;
  /** A digest of the file, so that an edit is noticed when work resumes. */
  sourceSha256: string;
}

export function isModulePath(name: string): boolean {
  return /\.[cm]?[jt]s$/i.test(name);
}

// A process runs a module once, so its digest must stay that of the code which ran.
const loaded = new Map<string, UserModule>();

/** Runs a user's TypeScript or JavaScript file. It can import teamtune and zod from any folder. */
export async function loadModule(path: string): Promise<UserModule> {
  const file = resolve(path);
  const known = loaded.get(file);
  if (known) return known;
  const sourceSha256 = sha256(await readText(path));
  const { createJiti } = await import("jiti");
  const jiti = createJiti(import.meta.url, {
    alias: { teamtune: fileURLToPath(new URL("../../dist/index.js", import.meta.url)) },
    virtualModules: { zod },
  });
  try {
    const module = { value: await jiti.import(file, { default: true }), sourceSha256 };
    loaded.set(file, module);
    return module;
  } catch (cause) {
    throw new SetupError({
      problem: `${path} did not load: ${messageOf(cause)}`,
      mend: "Mend the file.",
      cause,
    });
  }
}
