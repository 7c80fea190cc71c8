import { counted } from "../base/text.ts";
import type { Usage } from "../model/usage.ts";
import type { Finding } from "../protocol/check.ts";
import type { Mishaps } from "../protocol/recorder.ts";
import type { Bill } from "../protocol/spending.ts";
import type { Display } from "./flags.ts";

/** Text from a file or a server must not be able to steer the terminal. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, "?");
}

export function printFailure(text: string): void {
  process.stderr.write(`teamtune: ${printable(text)}\n`);
}

export function printResult<Result>(
  result: Result,
  { json }: Display,
  inWords: (result: Result) => string,
): void {
  process.stdout.write(
    `${json || !process.stdout.isTTY ? JSON.stringify(result) : printable(inWords(result))}\n`,
  );
}

export function table(rows: readonly (readonly [string, string] | false | "")[]): string {
  const shown = rows.filter((row) => typeof row === "object");
  const width = Math.max(...shown.map(([label]) => label.length));
  const aligned = (text: string) => text.replace(/\n(?=.)/g, `\n${" ".repeat(width + 4)}`);
  return shown.map(([label, text]) => `  ${label.padEnd(width)}  ${aligned(text)}`.trimEnd()).join("\n");
}

export function percent(share: number): string {
  return `${(100 * share).toFixed(1)}%`;
}

/** A bound just above 0 must not print as 0, or it would seem to contradict the verdict. */
export function signed(points: number): string {
  const digits = points !== 0 && Math.abs(points) < 0.05 ? points.toPrecision(1) : points.toFixed(1);
  return points > 0 ? `+${digits}` : digits;
}

/** Rounded down, so that it never crosses 0.05. */
export function pValue(p: number): string {
  return p < 0.001 ? "p < 0.001" : `p = ${Math.floor(p * 1000 + 1e-9) / 1000}`;
}

export function compact(count: number): string {
  return new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 }).format(count);
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function money(usd: number): string {
  return `$${usd === 0 || usd >= 1 ? usd.toFixed(2) : Number(usd.toPrecision(2))}`;
}

export function usageInWords({ model_calls, total_tokens, estimated_calls, cost_usd }: Usage): string {
  const estimated = estimated_calls > 0 ? ` (estimated for ${counted(estimated_calls, "call")})` : "";
  const cost = cost_usd === null ? "price unknown" : money(cost_usd);
  return `${counted(model_calls, "model call")}, ${compact(total_tokens)} tokens${estimated}, ${cost}`;
}

export function billRows({ usage, paid, notices }: Omit<Bill, "usage_by_role">): [string, string][] {
  const rows: [string, string][] = [["used", usageInWords(usage)]];
  if (paid.model_calls !== usage.model_calls) rows.push(["paid for", usageInWords(paid)]);
  return [...rows, ...notices.map((notice): [string, string] => ["note", notice])];
}

/** A note in brackets, or nothing. */
export function mishapsInWords({ no_answer, cut_off, refused, program_failed }: Mishaps): string {
  const parts = [
    no_answer > 0 && `${no_answer} gave no answer`,
    cut_off > 0 && `${cut_off} cut off by --max-tokens`,
    refused > 0 && `${refused} refused by the model`,
    program_failed && `${program_failed} made the program fail`,
  ].filter(Boolean);
  return parts.length > 0 ? ` (of the failures, ${parts.join(", ")})` : "";
}

/** Quoted text is set in, so that it cannot pass for a heading of ours. */
export function indented(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(/^(?=.)/gm, "    ");
}

export function findingsInWords({ findings }: { findings: Finding[] }): string {
  return table(
    findings.map(({ subject, confirmed, detail }) => [confirmed ? "ok" : "note", `${subject}: ${detail}`]),
  );
}
