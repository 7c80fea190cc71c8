import type { z } from "zod";
import { about, text } from "../../base/fields.ts";

/** The options that say how a data file is scored. None has a default, so that one given to a task in code is noticed. */
export const SCORER_OPTIONS = {
  scorer: text().optional().meta(about("name|path", "how a data file's answers are scored (default: exact)")),
};

export type ScorerChoice = z.output<z.ZodObject<typeof SCORER_OPTIONS>>;
