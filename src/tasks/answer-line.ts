const PLACEHOLDER = "<answer>";
export const ANSWER_CONTRACT = `End your reply with one line: ${answerLine(PLACEHOLDER)}`;

export function answerLine(answer: string): string {
  return `Answer: ${answer}`;
}

/** `Answer:` at the head of a line, as in `**Final answer:**` or `### The answer is:`. */
const LEADING_LABEL = /^[\s>#*_`-]{0,12}(?:(?:the|my|final|correct) ){0,3}answer(?: is)?[\s*_`]{0,6}[:：]/i;
/** The same in running text, as in `So the answer is 4.` */
const INLINE_LABEL = /\banswer(?:(?: is)?[*_`]{0,4} ?[:：]| is(?= ))/gi;
const TAGGED = /<answer>(.{1,1000}?)<\/answer>|\\boxed\{(.{1,1000})\}/i;
/** Longer text is prose, and is not searched for tags. */
const LONGEST_TAGGED_LINE = 2000;

/** Finds the answer of a reply: after its last label, or else the whole reply if that is one line. */
export function extractAnswer(text: string): string | undefined {
  return undecorated(answerAsWritten(text) ?? "") || undefined;
}

/** The same, with its decoration still on. */
export function answerAsWritten(text: string): string | undefined {
  const lines = linesOf(text);
  return labelledAnswer(lines) ?? (lines.length === 1 ? withoutPlaceholder(lines[0]) : undefined);
}

/** The lines that say something: not the empty ones, nor those that only open or close code or a formula. */
export function linesOf(text: string): string[] {
  const lines = text
    .split(/\r\n?|\n/)
    .map((line) => line.trim())
    .filter((line) => line !== "" && !/^(?:```\w*|\\[[\]])$/.test(line));
  // A lone "$$" is an answer, such as a price class.
  const hasFormula = lines.indexOf("$$") !== lines.lastIndexOf("$$");
  return hasFormula ? lines.filter((line) => line !== "$$") : lines;
}

export function opensWithLabel(line: string): boolean {
  return LEADING_LABEL.test(line);
}

/** What a reply itself marks as its answer. It may be empty. */
export function labelledAnswer(lines: readonly string[]): string | undefined {
  return withoutPlaceholder(
    lastFound(lines, (line) => LEADING_LABEL.exec(line) ?? undefined) ??
      lastFound(lines, (line) => [...line.matchAll(INLINE_LABEL)].at(-1)) ??
      lastTagged(lines),
  );
}

/** Small models copy the contract's placeholder, in place of the answer or in front of it. */
function withoutPlaceholder(found: string | undefined): string | undefined {
  return found?.startsWith(PLACEHOLDER) ? found.replace(/<\/?answer>/g, "") : found;
}

/** What follows the last label: on its line or, where that is empty, on the next. */
function lastFound(lines: readonly string[], findLabel: (line: string) => RegExpExecArray | undefined) {
  const index = lines.findLastIndex((line) => findLabel(line));
  const label = findLabel(lines[index] ?? "");
  if (!label) return undefined;
  const end = label.index + label[0].length;
  const rest = afterEmphasis(label.input.slice(0, end), label.input.slice(end).trim());
  return rest || (lines[index + 1] ?? "");
}

/** Emphasis that opened before the label closes after it, or at the end of the line. */
function afterEmphasis(head: string, rest: string): string {
  const marks = head.match(/\*\*|__|`|(?<!^)\*|^\*(?=\S)/g) ?? [];
  const open = marks.length % 2 === 1 ? marks.at(-1) : undefined;
  if (open === undefined) return rest;
  if (rest.startsWith(open)) return rest.slice(open.length).trim();
  const closing = rest.lastIndexOf(open);
  return closing >= 0 && /^\.?$/.test(rest.slice(closing + open.length)) ? rest.slice(0, closing) : rest;
}

function lastTagged(lines: readonly string[]): string | undefined {
  const match = TAGGED.exec(
    lines.findLast((line) => line.length <= LONGEST_TAGGED_LINE && TAGGED.test(line)) ?? "",
  );
  return match?.[1] ?? match?.[2];
}

const DECORATIONS = [
  /^(?:answer:|the answer is )(.+)$/i,
  /^(?:\*\*|__)(.+)(?:\*\*|__)$/,
  /^\*([^*]+)\*$/,
  /^`+([^`]+)`+$/,
  /^\$+([^$]+)\$+$/,
  /^["“]([^"“”]+)["”]$/,
  /^['‘](.+)['’]$/,
  /^<answer>(.+)<\/answer>$/i,
  /^\\(?:boxed|text|textbf|mathbf)\{(.+)\}$/,
  /^\\\((.+)\\\)$/,
  // Brackets around a comma make a list or an interval, where their kind matters.
  /^\(([^(),]+)\)$/,
  /^\[([^[\],]+)\]$/,
  /^<([^<>]+)>$/,
  // A full stop, unless it belongs to "U.S." or "..."; an exclamation mark, unless it is a factorial.
  /^(.*[^.])(?<!\.\p{L})\.$/u,
  /^(.*\p{L}{2})!$/u,
];
const MOST_LAYERS = 6;

/** An answer without the emphasis, quotes, brackets and full stop that models put around it. */
export function undecorated(text: string): string {
  let bare = text.trim();
  for (let layer = 0; layer < MOST_LAYERS; layer++) {
    const inner = DECORATIONS.map((pattern) => pattern.exec(bare)?.[1]?.trim()).find(Boolean);
    if (inner === undefined) break;
    bare = inner;
  }
  return bare;
}
