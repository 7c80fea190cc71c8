import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const AS_ON_A_TERMINAL = ["--import", "data:text/javascript,process.stdout.isTTY=true"];

/** Runs the built command. `flags` is an object: `{ baseUrl: x }` gives `--base-url x`, and a list repeats its flag. */
export function teamtune(command, flags = {}, { cwd = ROOT, env, terminal } = {}) {
  const args = Object.entries(flags).flatMap(([key, values]) => {
    const flag = `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    return [values]
      .flat()
      .flatMap((value) =>
        value === undefined
          ? []
          : value === true
            ? [flag]
            : value === false
              ? [flag.replace("--", "--no-")]
              : [flag, `${value}`],
      );
  });
  const child = spawn(
    process.execPath,
    [...(terminal ? AS_ON_A_TERMINAL : []), `${ROOT}dist/cli/main.js`, ...command.split(" "), ...args],
    { cwd, env: { ...process.env, ...env } },
  );
  onTestFinished(() => void child.kill("SIGKILL"));
  let stdout = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => (stdout += chunk));
  const result = () => stdout.startsWith("{") && JSON.parse(stdout);
  const ended = Promise.all([text(child.stderr), once(child, "close")]).then(([stderr, [code]]) => ({
    code,
    stdout,
    stderr,
    result: result(),
  }));
  return Object.assign(ended, {
    kill: (signal) => child.kill(signal),
    /** For a command that prints its result and goes on. */
    started: () => once(child.stdout, "data").then(result),
  });
}
