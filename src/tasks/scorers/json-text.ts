// Finding and reading the JSON in a text.

import { MOST_SPANS_TRIED, outermostSpans } from "../../base/json.ts";

/** Deeper values would overflow the stack of whatever compares or stores them. */
export const DEEPEST_JSON = 100;

/** An object or a list. Undefined for any other text. */
export function parseStructure(text: string): object | undefined {
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value !== "object" || value === null) return undefined;
    if (text.length > 2 * DEEPEST_JSON && isDeeperThan(value, DEEPEST_JSON)) return undefined;
    return /\d{16}/.test(text) ? JSON.parse(withLongIntegersQuoted(text)) : value;
  } catch {
    return undefined;
  }
}

function isDeeperThan(value: unknown, levels: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(item, levels - 1));
}

/** As doubles, two long ids that differ in the last digit would be equal. */
function withLongIntegersQuoted(json: string): string {
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][\d.eE+-]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
  );
}

/** The last object or list in a reply. A bracket in running text, such as the citation [1], is the last resort. */
export function lastStructure(text: string): object | undefined {
  let inProse: object | undefined;
  for (const { start, end } of outermostSpans(text).slice(-MOST_SPANS_TRIED).reverse()) {
    const json = text.slice(start, end);
    const value = parseStructure(json);
    const opensLine = /(?:^|\n|answer\W{0,4})[ `]*$/i.test(text.slice(Math.max(0, start - 20), start));
    const endsLine = /^[ .`*]*(?:$|[\r\n])/.test(text.slice(end, end + 20));
    if (value && (json.includes('"') || (opensLine && endsLine))) return value;
    // An earlier draft must not stand in for a broken answer.
    if (!value && opensLine && endsLine && /^[\s[]*\{\s*["']/.test(json)) return undefined;
    inProse ??= value;
  }
  return inProse;
}
