import type { Format } from "./format.ts";
import { semiStructured } from "./semi-structured.ts";
import { structuredSoft } from "./structured-soft.ts";

const freeform: Format = {
  summary: "Replies pass as they are.",
  parse: () => ({ parsed: {}, errors: [] }),
  cover: (_, text) => text,
  readings: (text) => [text],
};

export const FORMATS = { freeform, semi_structured: semiStructured, structured_soft: structuredSoft };

export type FormatName = keyof typeof FORMATS;
export const FORMAT_NAMES = Object.keys(FORMATS) as [FormatName, ...FormatName[]];
