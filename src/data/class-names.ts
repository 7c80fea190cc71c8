import { z } from "zod";

// A card numbers its names, and a number that is written there as a name is read by YAML as a number.
const Name = z.coerce.string();
const Named = z.object({ names: z.union([z.array(Name), z.record(z.string(), Name)]) });

/** Where a list's feature keeps that of its items, or a card's feature its type. */
const INNER_KEYS = ["feature", "dtype", "sequence", "list", "class_label"];

/** The names of a Hub `ClassLabel`, or of a list of them, as a Parquet file or a data set's card gives it. */
export function classNamesOf(feature: unknown): string[] | undefined {
  if (typeof feature !== "object" || feature === null) return undefined;
  if (Array.isArray(feature)) return classNamesOf(feature[0]);
  const { data } = Named.safeParse(feature);
  if (data) return Object.values(data.names);
  return classNamesOf(Object.entries(feature).find(([key]) => INNER_KEYS.includes(key))?.[1]);
}

/** Numbers become their names, and -1, which marks an unlabelled row, an empty cell. */
export function withClassNames(cells: ArrayLike<unknown>, names: readonly string[]): unknown[] {
  const named = (cell: unknown): unknown => {
    if (Array.isArray(cell)) return cell.map(named);
    if (typeof cell === "object" || !/^-?\d+$/.test(String(cell))) return cell;
    return Number(cell) === -1 ? undefined : (names[Number(cell)] ?? cell);
  };
  const all = Array.from(cells);
  // A CSV file may hold the names themselves, and they may be digits, as in ratings from 1 to 5.
  const known = new Set<unknown>([...names, "", null, undefined]);
  return all.every((cell) => known.has(cell)) ? all : all.map(named);
}
