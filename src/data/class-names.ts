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
export function withClassNames(cell: unknown, names: readonly string[]): unknown {
  if (Array.isArray(cell)) return cell.map((item) => withClassNames(item, names));
  // A CSV file's cells are all text, and may hold the names themselves.
  const isNumber = typeof cell === "string" ? /^-?\d+$/.test(cell) && !names.includes(cell) : true;
  if (!isNumber || !["string", "number", "bigint"].includes(typeof cell)) return cell;
  return Number(cell) === -1 ? undefined : (names[Number(cell)] ?? cell);
}
