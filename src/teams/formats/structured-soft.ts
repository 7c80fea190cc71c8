import { canonicalJson } from "../../base/digest.ts";
import { isRecord, outermostSpans, parseJson } from "../../base/json.ts";
import { asText, paragraphs } from "../../base/text.ts";
import { CONFIDENCES, type Format, STATUSES, unlessOneOf } from "./format.ts";

const [START, END] = ["JSON_REPORT:", "END_JSON_REPORT"];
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
    const report = reportIn(text);
    if (!isRecord(report)) return { parsed: {}, errors: ["no JSON report"] };
    const levelFault = (name: string, allowed: string[]) =>
      unlessOneOf([...allowed, ""], name, asText(report[name] ?? ""));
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

  afterReport(text) {
    const end = /^END_JSON_REPORT[ \t]*$/im.exec(text);
    return end ? text.slice(end.index + end[0].length).trim() : undefined;
  },
};

/** After the marker, else in the first fenced block, else at the start. */
function reportIn(text: string): unknown {
  const marker = text.search(/^JSON_REPORT:/im);
  const fence = /^```(?:json)?[ \t]*$/im.exec(text);
  const places = [
    marker >= 0 ? text.slice(text.indexOf("{", marker)) : undefined,
    fence && text.slice(fence.index + fence[0].length).trimStart(),
    text.trimStart(),
  ];
  const json = places.find((place) => place?.startsWith("{")) ?? "";
  const [span] = outermostSpans(json);
  return span?.start === 0 ? parseJson(json.slice(0, span.end)) : undefined;
}
