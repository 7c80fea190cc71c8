import { maxBy, sum } from "../../base/lists.ts";
import { NO_ROLE, type Program } from "../program.ts";

/** Where a program may fill a value in: `{name}`, `{{name}}` or `${name}`. */
const PLACEHOLDER = /\$?\{[^{}]*\}|[{}]/;

const squeezed = (text: string) => text.replace(/\s+/g, " ").trim();

/** A call is of the role that it names as its model, or else of the one whose prompt it holds. */
export const callerOf: Program["callerOf"] = ({ model, messages }, seats) => {
  if (seats.some(({ name }) => name === model)) return model;
  const prompts = seats.map(({ name, system }) => ({
    name,
    pieces: system.split(PLACEHOLDER).map(squeezed).filter(Boolean),
  }));
  // In a conversation that several roles share, an earlier message may hold another's prompt.
  const newestFirst = (wanted: string) => messages.filter(({ role }) => role === wanted).reverse();
  for (const { content } of [...newestFirst("system"), ...newestFirst("user")]) {
    const text = squeezed(content);
    const held = prompts.filter(
      ({ pieces }) => pieces.length > 0 && pieces.every((piece) => text.includes(piece)),
    );
    // One prompt may be a part of another.
    if (held.length > 0) return maxBy(held, ({ pieces }) => sum(pieces.map(({ length }) => length))).name;
  }
  return NO_ROLE;
};
