import { paragraphs } from "../../base/text.ts";
import { labelledAnswer, linesOf, opensWithLabel } from "../../tasks/answer-line.ts";
import { CONFIDENCES, type Format, STATUSES, unlessOneOf } from "./format.ts";

const SECTIONS = {
  STATUS: `one of: ${STATUSES.join(", ")}`,
  SUMMARY: "your conclusion so far",
  EVIDENCE_OR_TESTS: "what supports it",
  CONFIDENCE: `one of: ${CONFIDENCES.join(", ")}; then a short reason`,
  NEXT: "what the receiver should use, in one paragraph",
};
const TAG_LINE = /^\[([A-Z_]+)\][ \t]*$/gm;
const OWN_TAG_LINE = new RegExp(`^(?=\\[(?:${Object.keys(SECTIONS).join("|")})\\][ \\t]*$)`, "gm");

const written = (sections: Record<keyof typeof SECTIONS, string>) =>
  Object.entries(sections).map(([tag, text]) => `[${tag}]\n${text}`);

export const semiStructured: Format = {
  summary: "Each reply opens with five tagged sections.",

  instruction: ({ tags }) =>
    [
      "Open each reply with these five sections, each under its tag on a line of its own.",
      ...written(SECTIONS),
      ...(tags.length > 0 ? [`Before [NEXT] you may add: ${tags.map((tag) => `[${tag}]`).join(", ")}.`] : []),
    ].join("\n"),

  parse(text) {
    const [, ...parts] = text.split(TAG_LINE);
    const sections = new Map<string, string>();
    for (let index = 0; index < parts.length; index += 2) {
      sections.set(`${parts[index]}`.toLowerCase(), `${parts[index + 1]}`.trim());
    }
    const firstWordFault = (name: string, allowed: string[]) => {
      const [word] = sections.get(name)?.split(/\s/, 1) ?? [];
      return word ? unlessOneOf(allowed, name, word) : [];
    };
    const missing = Object.keys(SECTIONS).filter((tag) => !sections.get(tag.toLowerCase()));
    return {
      parsed: Object.fromEntries(sections),
      errors: [
        ...missing.map((tag) => `missing section: ${tag}`),
        ...firstWordFault("status", STATUSES),
        ...firstWordFault("confidence", CONFIDENCES),
      ],
    };
  },

  cover: ({ status, summary, next }, text) =>
    paragraphs(
      ...written({
        STATUS: status,
        SUMMARY: summary.replace(TAG_LINE, "> $&"),
        EVIDENCE_OR_TESTS: "Not set apart by the sender.",
        CONFIDENCE: "medium (the sender gave none)",
        NEXT: next,
      }),
      // Else a section of the sender's broken report would replace the cover's.
      text.replace(OWN_TAG_LINE, "> "),
    ),

  // The last section has no closing mark, and may hold the answer, so the whole text is read too.
  readings(text) {
    const [, ...afterTags] = text.split(/^\[NEXT\][ \t]*$/m);
    const section = afterTags.at(-1)?.trim() ?? "";
    const blankLine = section.search(/\n[ \t\r]*\n/);
    if (blankLine < 0) return [text];
    const rest = paragraphs(text.slice(0, text.search(TAG_LINE)).trim(), section.slice(blankLine).trim());
    const isOnlyInReport = linesOf(text).some(opensWithLabel) && labelledAnswer(linesOf(rest)) === undefined;
    return isOnlyInReport ? [text, rest] : [rest, text];
  },
};
