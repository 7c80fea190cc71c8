// Published ids and scores come from Python, whose white space has U+001C to U+001F and U+0085, and lacks U+FEFF.
const SPACE = "\\t-\\r\\x1c-\\x20\\x85\\xa0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000";
const IS_SPACE = new RegExp(`[${SPACE}]`);
const WORD = new RegExp(`[^${SPACE}]+`, "g");

export function rstrip(text: string): string {
  let end = text.length;
  while (IS_SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

export function strip(text: string): string {
  let start = 0;
  while (IS_SPACE.test(text.charAt(start))) start++;
  return rstrip(text.slice(start));
}

export function words(text: string): string[] {
  return text.match(WORD) ?? [];
}

/** These two give their parts one by one, since a wrong program may have printed millions. */
export function* eachWord(text: string): Generator<string> {
  for (const [word] of text.matchAll(WORD)) yield word;
}

export function* eachLine(text: string): Generator<string> {
  for (const [line] of text.matchAll(/(?<=^|\n)[^\n]*/g)) yield line;
}
