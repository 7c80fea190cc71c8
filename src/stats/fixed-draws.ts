import { seededRandom } from "../base/random.ts";

/** Draws are whole numbers below this. */
export const DRAW_RANGE = 2 ** 32;
const MOST_KEPT = 2 ** 24;

let kept: Uint32Array = new Uint32Array();

/**
 * The uniform draws of seed 0, cut into blocks. They are kept, since every group of a study asks for the same
 * ones, and drawing them takes far longer than using them.
 */
export function* fixedDraws(blocks: number, size: number): Generator<Uint32Array> {
  const random = seededRandom(0);
  const draw = (length: number) => new Uint32Array(length).map(() => random.float() * DRAW_RANGE);
  const fits = blocks * size <= MOST_KEPT;
  if (fits && kept.length < blocks * size) kept = draw(blocks * size);
  for (let block = 0; block < blocks; block++) {
    yield fits ? kept.subarray(block * size, (block + 1) * size) : draw(size);
  }
}
