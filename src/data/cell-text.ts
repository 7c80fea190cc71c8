import { isLosslessNumber } from "lossless-json";
import { LIMITS } from "./limits.ts";

/** Says what is wrong with a cell, for a caller that knows where it stands. */
export class CellFault extends Error {}

/** A cell of any format as a row holds it. Lists and objects become JSON, and a missing value is empty. */
export function cellText(cell: unknown, trim = (text: string) => text.trim()): string {
  const text = trim(spelled(cell));
  if (text.length <= LIMITS.cellChars.most) return text;
  throw new CellFault(`is past the limit of ${LIMITS.cellChars.words}`);
}

function spelled(cell: unknown): string {
  if (typeof cell === "string") return cell;
  if (isMissing(cell)) return "";
  return cell instanceof Uint8Array ? decoded(cell) : jsonText(cell, 0);
}

function jsonText(value: unknown, depth: number): string {
  if (depth > LIMITS.nesting.most) throw new CellFault(`is past the limit of ${LIMITS.nesting.words}`);
  if (isMissing(value)) return "null";
  if (typeof value === "string" || value instanceof Uint8Array) return JSON.stringify(spelled(value));
  if (typeof value !== "object" || isLosslessNumber(value)) return String(value);
  const inner = (item: unknown) => jsonText(item, depth + 1);
  if (Array.isArray(value)) return `[${value.map(inner).join(",")}]`;
  const fields = Object.entries(value as object).map(
    ([key, item]) => `${JSON.stringify(key)}:${inner(item)}`,
  );
  return `{${fields.join(",")}}`;
}

/** pandas marks a missing number as NaN. */
function isMissing(value: unknown): boolean {
  return value === null || value === undefined || Number.isNaN(value);
}

function decoded(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new CellFault("holds an image or other bytes that are not text");
  }
}

/** Ticks of 10^-digits seconds since 1970, as pandas writes them to CSV: `2024-03-01`, or `2024-03-01 09:30:00`. */
export function momentText(ticks: bigint, digits: number): string {
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const seconds = Number((ticks - fraction) / perSecond);
  const text = new Date(1000 * seconds).toISOString().replace("T", " ").replace(".000Z", "");
  if (fraction === 0n) return text.replace(" 00:00:00", "");
  return `${text}.${String(fraction).padStart(digits, "0").replace(/0+$/, "")}`;
}
