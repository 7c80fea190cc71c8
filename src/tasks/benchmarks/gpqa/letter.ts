// Every repeat here is bounded, so the time grows with a reply's length and no faster.

const GAP = String.raw`(?:\s{1,20}is\b)?[:\s]{0,200}`;
/** Brackets and LaTeX, as in `(B)`, `$B$` and `\boxed{\text{B}}`. */
const WRAPPING = String.raw`(?:[(\[{<$"'“‘] ?|\\[(\[] ?|\\[a-z]{1,8}\{ ?){0,5}`;
/** It stands alone, and is not the contract's own "A-D". */
const LETTER = String.raw`${WRAPPING}(?<letter>[a-d])(?![\p{L}\p{N}]|-d\b)(?=(?<lineEnd>[)\]}>$\\. \t]{0,12}$)|)`;

/** On the line after its label, "A catalyst" is no letter. */
const ALONE = String.raw`(?:option |choice )?${WRAPPING}[a-d](?:[).]|[\]}>$\\"'”’ \t]{0,12}$)`;

/** The first rule with a match decides, by its last match. */
const RULES = [
  ...[
    String.raw`^[ \t>#-]{0,12}(?:final )?answer ?[:：](?:[ \t]{0,200}|\s{1,200}(?=${ALONE}))(?:(?:option|choice) )?`,
    String.raw`\banswer\b${GAP}`,
    String.raw`\\boxed\{ ?`,
    String.raw`\b(?:option|choice)\b${GAP}`,
  ].map((lead) => new RegExp(lead + LETTER, "gimu")),
  /^[ \t]{0,12}\(?(?<letter>[A-D])\)?(?:\.|[ \t]{0,12}$)/gm,
];

export function chosenLetter(reply: string): string | undefined {
  // Small models copy the contract's placeholder as a tag.
  const text = reply.replace(/[*_`]|<\/?letter>/g, "");
  for (const rule of RULES) {
    let chosen: string | undefined;
    for (const { groups: { letter = "", lineEnd } = {} } of text.matchAll(rule)) {
      // Anywhere else, a small "a" is most likely the article.
      if (letter === letter.toUpperCase() || lineEnd !== undefined) chosen = letter.toUpperCase();
    }
    if (chosen) return chosen;
  }
  return undefined;
}
