import { appendFileSync, existsSync, readFileSync } from "node:fs";

/** Wraps `run` so that each job's figures go to `file`, if one is given, and a job that is there already is not run again. */
export function keeping(file) {
  const lines = file && existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
  const kept = new Map(lines.map((line) => JSON.parse(line)));
  return (part, run) => async (job) => {
    const key = JSON.stringify([part, job]);
    if (!kept.has(key)) {
      kept.set(key, await run(job));
      if (file) appendFileSync(file, `${JSON.stringify([key, kept.get(key)])}\n`);
    }
    return { ...job, ...kept.get(key) };
  };
}
