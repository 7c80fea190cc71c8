import { clip, fenced, paragraphs } from "../base/text.ts";

/** An example for a prompt. One that holds just `input` and `reply` is written as text, any other as JSON. */
export type Demo = Readonly<Record<string, unknown>>;

const LEADING_KEYS = [
  "task_instance",
  "question",
  "problem",
  "answer",
  "tool_calls",
  "winner",
  "vote_summary",
  "agent_trace",
  "code",
  "patch",
];
const CHARS = { leading: 1400, other: 800, nested: 300 };
const MOST_KEYS = 12;
const MOST_ITEMS = 6;

export function withDemos(instruction: string, demos: readonly Demo[]): string {
  if (demos.length === 0) return `${instruction.trim()}\n`;
  return `${paragraphs(
    instruction.trim(),
    "### Examples\nReply in the same way as these examples. Each answer belongs to its own input.",
    ...demos.map(written),
  )}\n`;
}

function written(demo: Demo, index: number): string {
  const heading = `#### Example ${index + 1}`;
  const { input, reply, ...rest } = demo;
  if (typeof input === "string" && typeof reply === "string" && Object.keys(rest).length === 0) {
    const [asked, replied] = [clip(input, CHARS.leading), clip(reply, CHARS.leading)];
    // Small models follow an example best when it looks just like the conversation.
    if (!`${asked}${replied}`.includes("\n")) return `${asked}\n${replied}`;
    return `${heading}\nInput:\n${asked}\n\nReply:\n${replied}`;
  }
  const leading = LEADING_KEYS.filter((key) => key in demo);
  const others = Object.keys(demo).filter((key) => !leading.includes(key));
  const fields = [
    ...leading.map((key) => [key, shortened(demo[key], CHARS.leading)]),
    ...others.sort().map((key) => [key, shortened(demo[key], CHARS.other)]),
  ];
  return `${heading}\n${fenced(JSON.stringify(Object.fromEntries(fields), null, 2), "json")}`;
}

function shortened(value: unknown, maxChars: number): unknown {
  if (typeof value === "string") return clip(value, maxChars);
  if (typeof value !== "object" || value === null) return value;
  const inner = (item: unknown) => shortened(item, Math.max(CHARS.nested, Math.floor(maxChars / 2)));
  if (Array.isArray(value)) {
    const dropped = value.length - MOST_ITEMS;
    return [
      ...value.slice(0, MOST_ITEMS).map(inner),
      ...(dropped > 0 ? [`${dropped} more items left out`] : []),
    ];
  }
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  const kept = entries.slice(0, MOST_KEYS).map(([key, item]) => [key, inner(item)]);
  const dropped = entries.length - MOST_KEYS;
  return Object.fromEntries(dropped > 0 ? [...kept, ["...", `${dropped} more keys left out`]] : kept);
}
