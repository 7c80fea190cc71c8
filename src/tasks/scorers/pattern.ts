import { createContext, Script } from "node:vm";
import { messageOf } from "../../base/errors.ts";
import { quote } from "../../base/text.ts";

// Regular expressions that users wrote.

const TIME_LIMIT_MS = 1000;
/** Python's spellings, which JavaScript would refuse or take for plain letters. */
const PYTHON_FORMS: Record<string, string> = { "(?P<": "(?<", "\\A": "(?<![^])", "\\Z": "(?![^])" };

/** Flags are written as in `/yes/i` or `(?i)yes`. Throws a SyntaxError. */
export function compilePattern(text: string, moreFlags = ""): RegExp {
  const groups = (
    /^\/(?<body>.+)\/(?<own>[gimsu]*)$/s.exec(text) ?? /^\(\?(?<own>[ims]+)\)(?<body>.*)$/s.exec(text)
  )?.groups;
  const source = (groups?.body ?? text).replace(/\(\?P<|\\./g, (form) => PYTHON_FORMS[form] ?? form);
  const flags = [...new Set((groups?.own ?? "").replace(/[gu]/g, "") + moreFlags)].join("");
  // The Unicode mode refuses harmless escapes such as `\-`, so it is on only where it is needed.
  return new RegExp(source, /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(source) ? `${flags}u` : flags);
}

export function patternFault(text: string): string | undefined {
  try {
    compilePattern(text);
    return undefined;
  } catch (error) {
    return `${quote(text)} is no regular expression (${messageOf(error).split(": ").at(-1)})`;
  }
}

// A script's time limit is the one way to stop a match that is under way.
const context = createContext({});
const callWork = new Script("work()");

/** Runs a match, and throws if it backtracks for too long. */
export function inTime<Result>(pattern: RegExp, work: () => Result): Result {
  context.work = work;
  try {
    return callWork.runInContext(context, { timeout: TIME_LIMIT_MS });
  } catch (cause) {
    const problem = `The pattern ${quote(pattern.source)} did not finish within ${TIME_LIMIT_MS} ms on this reply.`;
    throw new Error(`${problem} Avoid a repeat inside a repeat, such as (a+)+.`, { cause });
  }
}
