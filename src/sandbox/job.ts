import { readFileSync } from "node:fs";

export interface Limits {
  /** From the command's start. Time spent waiting for a core does not count. */
  seconds: number;
  /** 0 lifts the limit. */
  memoryBytes: number;
  /** Of stdout, and of stderr. At most `FILE_BYTES`. */
  outputBytes: number;
}

/** Threads count too. */
export const MOST_PROCESSES = 64;
export const FILE_BYTES = 64 * 2 ** 20;
export const ALL_FILES_BYTES = 256 * 2 ** 20;

export interface Job {
  /** `python` takes a script and its arguments, and is the sandbox's own interpreter. */
  command: readonly string[];
  /** By name, in the folder where the command starts. */
  files?: Readonly<Record<string, string>>;
  stdin?: string;
  limits: Limits;
  signal: AbortSignal;
}

export interface Outcome {
  /** `exit`, or the limit that stopped the command. `wrecked` when it broke the process that watched it. */
  ending: "exit" | "time" | "memory" | "output" | "processes" | "wrecked";
  /** As a shell gives it: 128 + n after signal n. */
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** What became of a command that did not exit, to follow "The program". */
export function stopWords({ ending }: Outcome, limits: Limits): string | undefined {
  const mebibytes = (bytes: number) => `${Math.round(bytes / 2 ** 20)} MiB`;
  return {
    exit: undefined,
    time: `ran past the time limit of ${limits.seconds} s`,
    memory: `used more than ${mebibytes(limits.memoryBytes)} of memory`,
    output: `printed more than ${mebibytes(limits.outputBytes)}`,
    processes: `started more than ${MOST_PROCESSES} processes and threads`,
    wrecked: "broke the process that watched it",
  }[ending];
}

const sources = new Map<string, string>();

/** The text of a file in teamtune's `python` folder. */
export function pythonSource(name: string): string {
  const source = sources.get(name) ?? readFileSync(new URL(`../../python/${name}`, import.meta.url), "utf8");
  sources.set(name, source);
  return source;
}
