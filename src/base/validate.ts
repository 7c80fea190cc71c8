import type { z } from "zod";
import { SetupError } from "./errors.ts";
import { quote } from "./text.ts";

/** The entry of a table that the user named, or an error that lists the choices. */
export function choose<T>(kind: string, name: string, choices: Readonly<Record<string, T>>): T {
  if (Object.hasOwn(choices, name)) return choices[name] as T;
  throw new SetupError({
    problem: `There is no ${kind} ${quote(name)}.`,
    mend: `Choose one of: ${Object.keys(choices).join(", ")}.`,
  });
}

/** Checks named values against their schema. `spell` gives a name as the user types it. */
export function parseOptions<Schema extends z.ZodObject>(
  schema: Schema,
  values: unknown,
  spell: (key: string) => string,
): z.output<Schema> {
  const parsed = schema.safeParse(values, { reportInput: true });
  const known = Object.keys(schema.shape);
  const stray = Object.keys(values ?? {}).find((key) => !known.includes(key));
  if (stray !== undefined) {
    throw new SetupError({
      problem: `${spell(stray)} is not known here.`,
      mend: known.length > 0 ? `Choose from: ${known.map(spell).join(", ")}.` : "Leave it out.",
    });
  }
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const key = issue?.path[0];
  const name = key === undefined ? "The options" : spell(String(key));
  if (issue?.input === undefined)
    throw new SetupError({ problem: `${name} is missing.`, mend: "Give it a value." });
  throw new SetupError({
    problem: `${name} cannot be ${JSON.stringify(issue.input)}.`,
    mend: `${issue.message}.`,
  });
}

/** Text from a command line as its schema wants it: `3` is a number only where text will not do. */
export function typedValues(schema: z.ZodObject, values: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [key, typedValue(schema.shape[key], value)]),
  );
}

export function typedValue(schema: z.ZodType | undefined, value: unknown): unknown {
  if (typeof value !== "string" || schema?.safeParse(value).success) return value;
  try {
    // JSON has no `.5`, `007` or `True`, which people type.
    if (value.trim() !== "" && Number.isFinite(Number(value))) return Number(value);
    return JSON.parse(/^(true|false)$/i.test(value) ? value.toLowerCase() : value);
  } catch {
    return value;
  }
}

/** The mirror that a variable names, or else the usual address. */
export function urlFrom(variable: string, usual: string): string {
  const url = process.env[variable] || usual;
  if (/^https?:/i.test(url) && URL.canParse(url)) return url;
  throw new SetupError({
    problem: `${variable} is not a URL.`,
    mend: "Start it with https://, or unset it.",
  });
}
