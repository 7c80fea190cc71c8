import type { Awaitable } from "../base/lists.ts";

/** What every format is read into. */
export interface Table {
  /** For messages. */
  name: string;
  columns: string[];
  /** The cells under a column, one for each record. */
  cells(column: number): Awaitable<ArrayLike<unknown>>;
  /** Where a cell stands in its file, as in "line 7". */
  place(record: number, column: number): string;
  /** What the integers of a column stand for, where the file says so. */
  classNames?(column: string): string[] | undefined;
  /** How the cells under a column may differ from what their author saw. */
  caveat?(column: number): string | undefined;
}

/** Tells the header from a title above it, and the right separator or sheet from a wrong one. */
export type IsHeader = (names: readonly string[]) => boolean;

export interface TableFile {
  path: string;
  name: string;
  sheet?: string;
  /** Keeps the line ends inside CSV cells, for ids that are a hash of their text. */
  keepLineEnds?: boolean;
}

/** How far down a header may stand. */
export const HEADER_LINES = 30;

/** The first candidate that holds the wanted columns; failing that, the likeliest, for the message. */
export function likeliestHeader<T extends { names: string[] }>(candidates: T[], isHeader: IsHeader) {
  const widerThan = (width: number) => candidates.find(({ names }) => names.filter(Boolean).length > width);
  return candidates.find(({ names }) => isHeader(names)) ?? widerThan(1) ?? widerThan(0);
}
