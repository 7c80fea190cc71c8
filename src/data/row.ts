import { asText, fold } from "../base/text.ts";

export const SPLIT_NAMES = ["train", "validation", "test"] as const;
export type SplitName = (typeof SPLIT_NAMES)[number];

/** One example. A team is given `input`; only the scorer and the optimizer see `gold`. */
export interface Row<Input = unknown, Gold = unknown> {
  id: string;
  input: Input;
  gold: Gold;
  /** The split that the data puts this row in. Give it for all rows or for none. */
  split?: SplitName;
}

/** Equal for rows that ask the same thing, whatever their letter case and spacing. */
export function inputKey(row: Row): string {
  return fold(asText(row.input)).replace(/\s+/g, " ");
}
