import { z } from "zod";
import { about, text } from "../base/fields.ts";

/** The options that say how data is read. None has a default, so that one given to a task in code is noticed. */
export const DATA_OPTIONS = {
  inputColumn: z
    .union([text(), z.array(text()).min(1)], "Give a column's name, or a list of them")
    .optional()
    .meta(about("name...", "the data's column of inputs, or several")),
  answerColumn: text().optional().meta(about("name", "the data's column of right answers")),
  sheet: text().optional().meta(about("name", "the sheet of an xlsx file")),
  hubConfig: text().optional().meta(about("name", "the config (subset) of a Hub data set")),
  hubSplit: text().optional().meta(about("name", "take rows from this split of it alone")),
  hubRevision: text().optional().meta(about("commit", "its commit, tag or branch")),
};

export type DataChoice = z.output<z.ZodObject<typeof DATA_OPTIONS>>;
