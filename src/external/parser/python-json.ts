const STRING_OR_CONSTANT = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity/g;
/** JSON has no infinity, but reads a number that is too large as one. */
const SPELLED: Record<string, string> = { NaN: "null", Infinity: "1e999" };

/** JSON as Python writes it, which may hold NaN (read as null) and Infinity. Throws as JSON.parse does. */
export function parsePythonJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return JSON.parse(text.replace(STRING_OR_CONSTANT, (token) => SPELLED[token] ?? token));
  }
}
