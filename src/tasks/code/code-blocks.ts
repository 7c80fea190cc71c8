import { rstrip, strip } from "../../data/python-text.ts";

const STOP_WORD = "TERMINATE";

/** The blocks of a reply that may be its program, in the order in which to try them. */
export function candidatePrograms(reply: string): string[] {
  const blocks = fencedBlocks(reply).reverse();
  return [
    ...blocks.filter(({ label }) => /^(py|python3?)$/.test(label)),
    ...blocks.filter(({ label }) => label === ""),
  ]
    .map(({ code }) => strip(dedented(code)))
    .filter((code) => /^[^{[]/.test(code));
}

/** Fences are paired line by line, so the text between two blocks is never taken for one. */
function fencedBlocks(reply: string): { label: string; code: string }[] {
  const blocks = [];
  let open: { indent: number; fence: string; label: string; lines: string[] } | undefined;
  for (const line of reply.split(/\r\n?|\n/)) {
    if (!open) {
      open = openedBy(line);
      continue;
    }
    const bare = line.replace(STOP_WORD, "").trimEnd();
    if (bare === "" && line.includes(STOP_WORD)) continue;
    const afterFence = bare.trimStart().startsWith(open.fence)
      ? bare.trimStart().replace(/^`+/, "")
      : undefined;
    // Models also close a block at the end of its last line.
    const isClosing = afterFence !== undefined || bare.endsWith(open.fence);
    const kept = isClosing ? bare.slice(0, bare.indexOf(open.fence)) : line;
    // A block inside a list is indented with its fence.
    open.lines.push(kept.slice(Math.min(open.indent, indentOf(kept))));
    if (!isClosing) continue;
    blocks.push({ label: open.label, code: open.lines.join("\n") });
    // A fence that names a language starts afresh, after a draft that was never closed.
    open = /^\w+$/.test(afterFence ?? "") ? openedBy(bare) : undefined;
  }
  return blocks;
}

function openedBy(line: string) {
  const [lead, fence, info, ...others] = line.split(/(`{3,})/);
  if (lead === undefined || fence === undefined || info === undefined || others.length > 0) return undefined;
  const [label = "", ...more] = info.trim().toLowerCase().split(/\s+/);
  // After prose, a fence opens a block only if it ends the line, and names a language or follows a colon.
  const isAnnounced =
    more.length === 0 && (/^\w+$/.test(label) || (label === "" && lead.trimEnd().endsWith(":")));
  if (lead.trim() !== "" && !isAnnounced) return undefined;
  return { indent: indentOf(lead), fence, label, lines: [] };
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

function dedented(code: string): string {
  const lines = code.split("\n");
  const common = lines.reduce(
    (least, line) => (line.trim() === "" ? least : Math.min(least, indentOf(line))),
    Infinity,
  );
  return lines.map((line) => line.slice(common)).join("\n");
}

/** Empty lines and the ends of lines aside. Indentation is meaning, and so may be a space in a string. */
export function sameProgram(a: string, b: string): boolean {
  const essence = (program: string) => program.split("\n").map(rstrip).filter(Boolean).join("\n");
  return essence(a) === essence(b);
}
