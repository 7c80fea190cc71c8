import { z } from "zod";
import { about, nameOr, text } from "../../base/fields.ts";
import type { Scorer } from "./own.ts";

const TOLERANCE_FORM = "Write a margin such as 0.01, or a share of the gold answer such as 1%";

/** The options that say how a data file is scored. None has a default, so that one given to a task in code is noticed. */
export const SCORER_OPTIONS = {
  scorer: nameOr<Scorer>()
    .optional()
    .meta(about("name|path", "how a data file's answers are scored (default: exact)")),
  tolerance: z
    .union(
      [z.number().min(0, TOLERANCE_FORM), z.string().regex(/^(\d+(\.\d+)?|\.\d+) ?%$/, TOLERANCE_FORM)],
      TOLERANCE_FORM,
    )
    .optional()
    .meta(about("margin", "for the scorer number: how far off an answer may be, as in 0.01 or 1%")),
  pattern: text()
    .optional()
    .meta(about("regex", "for the scorer regex: finds the answer, which is then compared with the gold")),
  rubric: text().optional().meta(about("text|path", "for the scorer judge: what a good reply is")),
  contract: text()
    .optional()
    .meta(about("text", "for your own scorer: how a reply must look, in place of the answer line")),
};

export type ScorerChoice = z.output<z.ZodObject<typeof SCORER_OPTIONS>>;
