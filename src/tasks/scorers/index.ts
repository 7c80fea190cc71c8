import { digest } from "../../base/digest.ts";
import { SetupError } from "../../base/errors.ts";
import type { Awaitable } from "../../base/lists.ts";
import { isModulePath } from "../../base/modules.ts";
import { flagOf } from "../../base/text.ts";
import { choose } from "../../base/validate.ts";
import { choice } from "./choice.ts";
import { contains } from "./contains.ts";
import { f1 } from "./f1.ts";
import { json } from "./json.ts";
import { judged } from "./judge.ts";
import { numberScoring } from "./number.ts";
import type { ScorerChoice } from "./options.ts";
import { loadScorer, ownScoring, type Scorer } from "./own.ts";
import { regex } from "./regex.ts";
import { readRubric } from "./rubric.ts";
import type { Scoring } from "./scoring.ts";

interface Entry {
  summary: string;
  /** The option that only this scorer takes. */
  option?: Exclude<keyof ScorerChoice, "scorer">;
  /** `source` is whatever it read from elsewhere that bears on a score. It stands for the option, which may be a path. */
  build(choice: ScorerChoice): Awaitable<{ scoring: Scoring; source?: unknown }>;
}

export const SCORERS: Record<string, Entry> = {
  exact: {
    summary: "The answer is the gold text, letter case and outer white space aside.",
    // It is what every task does by default.
    build: () => ({ scoring: {} }),
  },
  contains: {
    summary: "The reply holds the gold text, as whole words.",
    build: () => ({ scoring: contains }),
  },
  choice: {
    summary: "The answer is the gold letter of a multiple-choice question.",
    build: () => ({ scoring: choice }),
  },
  number: {
    summary: "The answer is the gold number, however it is written, or within --tolerance of it.",
    option: "tolerance",
    build: (options) => ({ scoring: numberScoring(options) }),
  },
  f1: {
    summary: "Partial credit for the words that the answer shares with the gold text, as in SQuAD.",
    build: () => ({ scoring: f1 }),
  },
  regex: {
    summary: "The answer matches the gold pattern; or --pattern finds it, and it is the gold text.",
    option: "pattern",
    build: (options) => ({ scoring: regex(options) }),
  },
  json: {
    summary: "Partial credit for each field that equals that of the gold JSON.",
    build: () => ({ scoring: json }),
  },
  judge: {
    summary: "A model (--judge-model) grades the reply by --rubric.",
    option: "rubric",
    async build({ rubric }) {
      const text = await readRubric(rubric);
      return { scoring: judged(text), source: text };
    },
  },
};

/** `codeId` changes whenever the same reply could get another score. */
export async function resolveScorer(options: ScorerChoice): Promise<{ scoring: Scoring; codeId: string }> {
  const { scorer = "exact" } = options;
  const isBuiltIn = typeof scorer === "string" && !isModulePath(scorer);
  const entry = isBuiltIn ? choose("scorer", scorer, SCORERS) : ownEntry(scorer);
  const name = isBuiltIn ? scorer : "own";
  refuseStrayOption(options, entry);
  const { scoring, source = entry.option && options[entry.option] } = await entry.build(options);
  return { scoring, codeId: source === undefined ? name : `${name}-${digest(source)}` };
}

function ownEntry(given: string | Scorer): Omit<Entry, "summary"> {
  if (typeof given === "object") {
    throw new SetupError({
      problem: "--scorer cannot be an object.",
      mend: "Give a scorer's name, the path of a module, or a function.",
    });
  }
  return {
    option: "contract",
    async build({ contract }) {
      const { scorer, source } = await loadScorer(given);
      return { scoring: ownScoring(scorer, contract), source: [source, contract] };
    },
  };
}

function refuseStrayOption(options: ScorerChoice, chosen: Pick<Entry, "option">): void {
  const owners = [
    ...Object.entries(SCORERS).map(([name, { option }]) => ({ owner: `--scorer ${name}`, option })),
    { owner: "a scorer of your own", option: "contract" as const },
  ];
  for (const { owner, option } of owners) {
    if (option === undefined || option === chosen.option || options[option] === undefined) continue;
    throw new SetupError({
      problem: `${flagOf(option)} is only for ${owner}.`,
      mend: "Choose that scorer, or leave it out.",
    });
  }
}
