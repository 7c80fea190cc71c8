import { z } from "zod";
import { about, aboutScoring, text } from "../../../base/fields.ts";
import { fold } from "../../../base/text.ts";
import { sandboxOption } from "../../../sandbox/option.ts";

const SCORER_SYNONYMS = new Map([
  ["official_frozen", "official"],
  ["frozen", "official"],
  ["raw", "upstream"],
]);

/** MAS-PromptBench's variables stand in for the flags. */
const variable = (name: string) => process.env[`APIBANK_${name}`] || undefined;

const path = (name: string, description: string) =>
  text()
    .optional()
    .prefault(() => variable(name) as string)
    .meta({ ...about("path", description), affectsScores: false });

export const OPTIONS = z.object({
  data: path("ROOT", "API-Bank's folder, in place of the download"),
  sandbox: sandboxOption(),
  level: z
    .union([z.string(), z.int()])
    .transform((level) => fold(`${level}`).replace(/^l(?:evel)?[-_ ]?/, ""))
    .pipe(z.enum(["all", "1", "2", "3"], "Give all, 1, 2 or 3"))
    .prefault(() => variable("LEVEL") ?? "all")
    .meta(about("n", "all, 1 (APIs are described), 2 (they must be searched for) or 3 (several in a row)")),
  curatedPath: path("CURATED_PATH", 'a JSON file whose "ids" are the rows, in place of the pool'),
  toolsearcherScorer: z
    .string()
    .transform((name) => SCORER_SYNONYMS.get(fold(name)) ?? fold(name))
    .pipe(z.enum(["official", "keyword", "upstream"], "Give official, keyword or upstream"))
    .prefault(() => variable("TOOLSEARCHER_SCORER") ?? "official")
    .meta(aboutScoring("name", "how a search is scored: official, keyword or upstream")),
  toolsearcherModel: text()
    .prefault(() => variable("TOOLSEARCHER_MODEL") ?? "sentence-transformers/paraphrase-MiniLM-L3-v2")
    .meta(aboutScoring("name", "the ONNX model that embeds a search's keywords, on the Hub or on disk")),
});

export type Options = z.output<typeof OPTIONS>;
