import { createHash } from "node:crypto";
import { at, range } from "../../../base/lists.ts";

// Published gold letters come from Python's `random.Random(text).shuffle`, so its generator is matched exactly.

const WORDS = 624;
const REACH = 397;

export function pythonShuffle<Item>(items: readonly Item[], seed: string): Item[] {
  const next = mersenneTwister(keyOf(seed));
  const shuffled = [...items];
  for (let last = items.length - 1; last > 0; last--) {
    let pick: number;
    do pick = next() >>> Math.clz32(last + 1);
    while (pick > last);
    [shuffled[last], shuffled[pick]] = [at(shuffled, pick), at(shuffled, last)];
  }
  return shuffled;
}

/** The text and its SHA-512 as one integer, cut into 32-bit words from the lowest. */
function keyOf(seed: string): number[] {
  const hex = Buffer.from(seed).toString("hex") + createHash("sha512").update(seed).digest("hex");
  const words: number[] = [];
  for (let rest = BigInt(`0x${hex}`); rest > 0n; rest >>= 32n) words.push(Number(BigInt.asUintN(32, rest)));
  return words;
}

/** MT19937 as a growing list, in which each word follows from three earlier ones. */
function mersenneTwister(key: readonly number[]): () => number {
  const words = seededWords(key);
  return () => {
    const joined = (at(words, -WORDS) & 0x80000000) | (at(words, 1 - WORDS) & 0x7fffffff);
    let word = at(words, REACH - WORDS) ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0);
    words.push(word);
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  };
}

/** MT19937's `init_by_array`. */
function seededWords(key: readonly number[]): number[] {
  const spread = (word: number, factor: number) => Math.imul(word ^ (word >>> 30), factor);
  const words = [19650218];
  while (words.length < WORDS) words.push((spread(at(words, -1), 1812433253) + words.length) | 0);

  let place = 0;
  let previous = at(words, 0);
  const stir = (factor: number, addend: (place: number) => number) => {
    place = (place % (WORDS - 1)) + 1;
    previous = ((at(words, place) ^ spread(previous, factor)) + addend(place)) | 0;
    words[place] = previous;
  };
  for (const step of range(Math.max(WORDS, key.length)))
    stir(1664525, () => at(key, step % key.length) + (step % key.length));
  for (const _ of range(WORDS - 1)) stir(1566083941, (place) => -place);
  return words.with(0, 0x80000000);
}
