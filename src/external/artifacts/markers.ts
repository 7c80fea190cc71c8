import type { Notify } from "../../base/progress.ts";
import { quote } from "../../base/text.ts";
import { STAGES, type Stage } from "../task.ts";

export const SIDECAR = ".cp_artifacts";
const MARKER = "CP_ARTIFACT ";
const LONGEST_MARKER = 8192;
const LEGACY = "OUTPUT_PATH=";

export function markerLinesIn(text: string): string[] {
  return text
    .split(/[\r\n]/)
    .map((line) => line.trim())
    .filter((line) => `${line} `.startsWith(MARKER) || line.startsWith(LEGACY));
}

/** Picks the marker lines out of a stream, and holds no more of it than one line. */
export function markerCollector() {
  const found: string[] = [];
  let open = "";
  return {
    add(text: string): void {
      const whole = open + text;
      const end = Math.max(whole.lastIndexOf("\n"), whole.lastIndexOf("\r")) + 1;
      for (const line of markerLinesIn(whole.slice(0, end))) found.push(line);
      open = whole.slice(end, end + LONGEST_MARKER);
    },
    lines: () => [...found, ...markerLinesIn(open)],
  };
}

/**
 * The path that an adapter announced for each kind. Stdout beats the sidecar, and the last line wins. But model
 * text reaches stdout too, so a line that `emit_artifact` wrote to both beats one that stands only there.
 */
export function announcedPaths(
  lines: { printed: readonly string[]; sidecar: readonly string[]; forged: ReadonlySet<string> },
  warn: Notify,
): Partial<Record<Stage, string>> {
  const sidecar = new Set(lines.sidecar);
  const printed = lines.printed.filter((line) => sidecar.has(line) || !lines.forged.has(line));
  const markers = (some: readonly string[]) =>
    some.flatMap((line) => {
      if (line.startsWith(LEGACY)) return [];
      const [, kind, path] = /^\S+ +(\S+) +(.+)$/s.exec(line) ?? [];
      if (path && STAGES.some((stage) => stage === kind)) return { kind, path };
      warn(`The marker ${quote(line)} was skipped: it needs inference or eval, and then a path.`);
      return [];
    });
  const legacy = printed.filter((line) => line.startsWith(LEGACY) && line !== LEGACY);
  const byRisingTrust = [
    ...legacy.map((line) => ({ kind: "inference", path: line.slice(LEGACY.length).trim() })),
    ...markers(lines.sidecar),
    ...markers(printed),
    ...markers(printed.filter((line) => sidecar.has(line))),
  ];
  return Object.fromEntries(byRisingTrust.map(({ kind, path }) => [kind, path]));
}
