import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "./files.ts";

export const python = (program, input) =>
  execFileSync("python3", ["-c", program], { input, encoding: "utf8", maxBuffer: 1e8 }).trim();

/** A folder of shell scripts that stand in for programs. As all of PATH, it keeps a test from a real engine. */
export function standIns(scripts) {
  const folder = tempDir();
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}

/** The ids of the machine's processes that have this word among their arguments. */
export const processesWith = (word) =>
  readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").includes(word);
    } catch {
      return false;
    }
  });
