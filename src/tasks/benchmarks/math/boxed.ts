import { strip } from "../../../data/python-text.ts";

const OPENING = "\\boxed{";

/** What the last box holds. As in the published scorer, an escaped brace counts like any other. */
export function lastBoxed(text: string): string | undefined {
  const opened = text.lastIndexOf(OPENING);
  if (opened < 0) return undefined;
  const rest = text.slice(opened + OPENING.length);
  let depth = 1;
  for (const { 0: brace, index } of rest.matchAll(/[{}]/g)) {
    depth += brace === "{" ? 1 : -1;
    if (depth === 0) return strip(rest.slice(0, index)) || undefined;
  }
  return undefined;
}
