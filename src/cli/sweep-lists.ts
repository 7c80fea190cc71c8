import { existsSync } from "node:fs";
import { z } from "zod";
import { SetupError } from "../base/errors.ts";
import { range } from "../base/lists.ts";
import { flagOf } from "../base/text.ts";
import { typedValue } from "../base/validate.ts";
import { AXES, type Axis, SHARED_FIELDS, SWEEP_FLAGS } from "../sweep/options.ts";
import { plainKey } from "./config.ts";

/** Each list with what it holds, and its other names. */
export const LISTS: Record<Axis | "table", [about: string, ...synonyms: string[]]> = {
  task: ["benchmarks, data files or modules", "tasks", "datasets"],
  model: ["models (default: the embedded one)"],
  topology: ["topologies (default: single)", "topologies"],
  teamSize: ["sizes of a team (default: 4)", "teamSizes", "sizes"],
  communication: ["message formats (default: freeform)", "communications", "formats"],
  framework: ["frameworks (default: native)", "frameworks"],
  method: ["optimizers; with none, and no other flag of a search, the sweep does runs", "methods"],
  seed: ["seeds (default: 0; with --preset paper 0,1,2)", "seeds"],
  table: [SWEEP_FLAGS.table.description ?? "", "tables"],
};
export type List = keyof typeof LISTS;
export const LIST_NAMES = Object.keys(LISTS) as List[];
export const synonymsOf = (list: List) => LISTS[list].slice(1);

/** `models` is the registry's file on every command, but here it is also the plural that people type. */
export function namesModels(value: unknown): boolean {
  return (
    Array.isArray(value) ||
    (typeof value === "string" && !/\.(ya?ml|json)$/i.test(value) && !existsSync(value))
  );
}

/** Reads `a,b` and `0-4`, but leaves the name of a file whole. */
export function itemsOf(list: List, given: unknown): unknown[] {
  const field = SHARED_FIELDS[list] ?? z.number();
  const isOfNumbers = !field.safeParse("0").success;
  function spanned(part: string): unknown[] {
    const [, first, last] = /^(\d{1,4}) *(?:-|\.\.) *(\d{1,4})$/.exec(part)?.map(Number) ?? [];
    const isSpan = isOfNumbers && first !== undefined && last !== undefined && first <= last;
    return isSpan ? range(last - first + 1).map((step) => first + step) : [typedValue(field, part)];
  }
  return [given].flat().flatMap((item) => {
    if (typeof item !== "string" || (!isOfNumbers && existsSync(item))) return [item];
    return item
      .split(/[,;]/)
      .map((part) => part.trim())
      .filter(Boolean)
      .flatMap(spanned);
  });
}

/** The likeliest mistake in a sweep. */
export function refuseOtherLists(entries: readonly [string, unknown][]): void {
  for (const [key, value] of entries) {
    const [name = "", field] =
      Object.entries(SHARED_FIELDS).find(([own]) => plainKey(own) === plainKey(key)) ?? [];
    const isList = Array.isArray(value) || /^[\d.]+(, *[\d.]+)+$/.test(String(value));
    const takesOne = name === "team" || name === "prompt" || field?.safeParse(1).success;
    if (!isList || !takesOne || name in LISTS) continue;
    const own = flagOf(name).slice(2);
    const list = name === "team" ? "topology" : name === "budget" ? "method" : "task";
    throw new SetupError({
      problem: `${flagOf(name)} takes one value. The lists are ${AXES.map(flagOf).join(", ")}.`,
      mend: `In a sweep's file, give each value an entry of a list, as in ${list}: [{ ${name === "team" ? "" : `${list}: ..., `}name: first, ${own}: ... }, ...].`,
    });
  }
}
