// Published ids and scores come from Python, whose white space has U+001C to U+001F and U+0085, but not U+FEFF.
const FILLED = String.raw`[^\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]`;
const STRIPPED = new RegExp(`${FILLED}(?:.*${FILLED})?`, "s");
const WORD = new RegExp(`${FILLED}+`, "g");

/** As Python's `text.strip()`. */
export function pythonStrip(text: string): string {
  return STRIPPED.exec(text)?.[0] ?? "";
}

/** As Python's `text.split()`. */
export function pythonSplit(text: string): string[] {
  return text.match(WORD) ?? [];
}
