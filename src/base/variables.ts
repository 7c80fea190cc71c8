import { SetupError } from "./errors.ts";

/** A shorter value is no key, and would be found in any text. */
const SHORTEST_KEY = 8;

export function namesAKey(variable: string): boolean {
  return /key|token|secret|pass|auth|credential/i.test(variable);
}

/** Fills in variables where a user's file names them, and takes the keys among them out of any text again. */
export function variables(place: string) {
  const keys = new Set<string>();
  const filled = (text: string) =>
    text.replace(/\$\{(\w+)\}/g, (_, name: string) => {
      const value = process.env[name]?.trim();
      if (!value)
        throw new SetupError({ problem: `${place}: the variable ${name} is not set.`, mend: "Set it." });
      if (couldBeKey(value) && namesAKey(name)) keys.add(value);
      return value;
    });
  const filledValues = (values: Record<string, string>) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, filled(value)]));
  const withoutKeys = (text: string) => redacted(text, keys);
  return { filled, filledValues, withoutKeys };
}

/** The keys that these variables hold now. */
export function keysIn(names: readonly string[]): string[] {
  return names.map((name) => process.env[name]?.trim() ?? "").filter(couldBeKey);
}

export function couldBeKey(text: string): boolean {
  return text.length >= SHORTEST_KEY;
}

export function redacted(text: string, keys: Iterable<string>): string {
  return [...keys].reduce((rest, key) => rest.replaceAll(key, "<key>"), text);
}

/** The same for a text that comes in pieces. It holds back only an end that may be the start of a key. */
export function redactor(keys: readonly string[]): (piece: string, isLast?: boolean) => string {
  const longest = Math.max(0, ...keys.map(({ length }) => length));
  let held = "";
  return (piece, isLast = false) => {
    const text = redacted(held + piece, keys);
    let end = isLast ? text.length : Math.max(0, text.length - longest);
    while (end < text.length && !keys.some((key) => key.startsWith(text.slice(end)))) end++;
    held = text.slice(end);
    return text.slice(0, end);
  };
}
