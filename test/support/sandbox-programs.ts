import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { cacheDir } from "../../src/base/cache-dir.ts";
import { tempDir } from "./files.ts";

/** Puts a program on PATH: the machine's own, or else conda-forge's, installed once into the cache. */
export function installProgram(program, spec = program, folder = spec) {
  if (spawnSync(program, ["--version"]).status === 0) return;
  const prefix = join(cacheDir(), folder);
  const channel = ["--override-channels", "--channel", "conda-forge"];
  if (!existsSync(join(prefix, "bin", program)))
    execFileSync("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, spec]);
  process.env.PATH = `${join(prefix, "bin")}${delimiter}${process.env.PATH}`;
}

export function installSandbox() {
  installProgram("bwrap", "bubblewrap");
  installProgram("python3", "python=3.11", "python");
}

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
