import { canonicalJson } from "../../base/digest.ts";
import { isRecord, outermostSpans, parseJson } from "../../base/json.ts";
import { paragraphs } from "../../base/text.ts";
import { CONFIDENCES, type Format, STATUSES, unlessOneOf } from "./format.ts";

const [START, END] = ["JSON_REPORT:", "END_JSON_REPORT"];
const [START_LINE, END_LINE] = [/^JSON_REPORT:/im, /^END_JSON_REPORT/im];
const KEYS = ["status", "summary", "confidence", "next", "payload"];

export const structuredSoft: Format = {
  summary: "Each reply opens with a JSON report.",

  instruction: ({ fields }) =>
    [
      "Open each reply with a report in this form, with no code fence.",
      START,
      `{"status": "<${STATUSES.join(" | ")}>", "summary": "<your conclusion so far>", "confidence": "<${CONFIDENCES.join(" | ")}>", "next": "<what the receiver should use>", "payload": {}}`,
      END,
      `The payload is an object with any details${fields.length > 0 ? `, such as: ${fields.join(", ")}` : ""}.`,
    ].join("\n"),

  parse(text) {
    const report = reportIn(text)?.value;
    if (!isRecord(report)) return { parsed: {}, errors: ["no JSON report"] };
    const levelFault = (name: string, allowed: string[]) => {
      const level = report[name] ?? "";
      return unlessOneOf([...allowed, ""], name, typeof level === "string" ? level : "not a text");
    };
    return {
      parsed: report,
      errors: [
        ...KEYS.filter((key) => !(key in report)).map((key) => `missing key: ${key}`),
        ...("payload" in report && !isRecord(report.payload) ? ["payload is not an object"] : []),
        ...levelFault("status", STATUSES),
        ...levelFault("confidence", CONFIDENCES),
      ],
    };
  },

  cover: ({ role, ...cover }, text) =>
    paragraphs(`${START}\n${canonicalJson({ ...cover, confidence: "", payload: { role } })}\n${END}`, text),

  readings(text) {
    const [start, end] = [text.search(START_LINE), text.search(END_LINE)];
    if (start >= 0 && end > start) return [around(text, start, end)];
    const found = reportIn(text);
    // Without both markers, an object may be the answer itself.
    const keys = KEYS.filter((key) => isRecord(found?.value) && key in found.value);
    return [
      found && keys.length >= (start >= 0 ? 1 : KEYS.length) ? around(text, found.start, found.end) : text,
    ];
  },
};

/** The first object after the marker, else in the first fenced block, else at the start. */
function reportIn(text: string): { value: unknown; start: number; end: number } | undefined {
  const marker = text.search(START_LINE);
  const fence = /^```(?:json)?[ \t]*$\s*/im.exec(text);
  const start = [
    marker >= 0 ? text.indexOf("{", marker) : -1,
    fence ? fence.index + fence[0].length : -1,
    text.search(/\S/),
  ].find((index) => text[index] === "{");
  if (start === undefined) return undefined;
  const [span] = outermostSpans(text.slice(start));
  const end = start + (span?.end ?? 0);
  return span?.start === 0 ? { value: parseJson(text.slice(start, end)), start, end } : undefined;
}

/** The text on both sides of a report, less its markers and its fence. */
function around(text: string, start: number, end: number): string {
  const [head, tail] = [text.slice(0, start), text.slice(end)];
  const marker = head.search(START_LINE);
  const before = (marker < 0 ? head : head.slice(0, marker)).trim();
  // A fence that opens just before the report. An even one would be closing a block of the answer.
  const isFenced = (head.match(/^[ \t]*```/gm)?.length ?? 0) % 2 === 1;
  const closing = isFenced
    ? /^\s*(?:END_JSON_REPORT\s*)?(?:```\s*)?(?:END_JSON_REPORT)?/i
    : /^\s*END_JSON_REPORT/i;
  return paragraphs(
    isFenced && !head.slice(marker < 0 ? head.length : marker).includes("```")
      ? before.replace(/```\w{0,9}$/, "").trim()
      : before,
    tail.replace(closing, "").trim(),
  );
}
