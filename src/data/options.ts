import type { z } from "zod";
import { about, text } from "../base/fields.ts";

/** The options that say how a data file is read. None has a default, so that one given to a task in code is noticed. */
export const DATA_OPTIONS = {
  inputColumn: text().optional().meta(about("name", "the data file's column of inputs")),
  answerColumn: text().optional().meta(about("name", "the data file's column of right answers")),
};

export type DataChoice = z.output<z.ZodObject<typeof DATA_OPTIONS>>;
