import { rstrip, strip } from "../../data/python-text.ts";

const STOP_WORD = "TERMINATE";

/** The blocks of a reply that may be its program, in the order in which to try them. */
export function candidatePrograms(reply: string): string[] {
  const blocks = fencedBlocks(reply).reverse();
  return [
    ...blocks.filter(({ label }) => label === "python" || label === "py"),
    ...blocks.filter(({ label }) => label === ""),
  ]
    .map(({ code }) => strip(code))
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
    const isClosing = bare.endsWith(open.fence);
    // Models also close a block at the end of its last line.
    const kept = isClosing ? bare.slice(0, bare.lastIndexOf(open.fence)).replace(/(?<!`)`+$/, "") : line;
    // A block inside a list is indented with its fence.
    open.lines.push(kept.slice(Math.min(open.indent, kept.length - kept.trimStart().length)));
    if (!isClosing) continue;
    blocks.push({ label: open.label, code: open.lines.join("\n") });
    open = undefined;
  }
  return blocks;
}

function openedBy(line: string) {
  const [, lead, fence, info] = /^([^`]*)(`{3,})([^`]*)$/.exec(line) ?? [];
  if (lead === undefined || fence === undefined || info === undefined) return undefined;
  const [label = "", ...more] = info.trim().toLowerCase().split(/\s+/);
  // After prose, a fence opens a block only if it ends the line and names a language.
  if (lead.trim() !== "" && (more.length > 0 || !/^\w+$/.test(label))) return undefined;
  return { indent: lead.length - lead.trimStart().length, fence, label, lines: [] };
}

/** Empty lines and the ends of lines aside. Indentation is meaning, and so may be a space in a string. */
export function sameProgram(a: string, b: string): boolean {
  const essence = (program: string) => program.split("\n").map(rstrip).filter(Boolean).join("\n");
  return essence(a) === essence(b);
}
