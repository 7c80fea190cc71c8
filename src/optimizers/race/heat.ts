import { at, maxBy, range, sum } from "../../base/lists.ts";
import type { Row } from "../../data/row.ts";
import type { Search } from "../../protocol/search.ts";
import { tidy } from "../../stats/evidence.ts";
import type { RaceSettings } from "./settings.ts";
import { type Entrant, sharedScores, type Track } from "./track.ts";

/** In standard errors. With scores of 0 and 1, two rows against none is clear, and so is four against one. */
const CLEAR_LEAD = 1.1;

/** How far `entrant` is ahead of `rival`, in standard errors. Rows on which they agree count for nothing. */
export function leadOver(entrant: Entrant, rival: Entrant, rows: readonly Row[]): number {
  const [own = [], other = []] = sharedScores([entrant, rival], rows);
  const gains = own.map((score, index) => score - at(other, index));
  const spread = Math.sqrt(sum(gains.map((gain) => gain ** 2)));
  return spread === 0 ? 0 : tidy(sum(gains) / spread);
}

/**
 * Runs the field on the same rows, a block at a time, and drops whoever falls clearly behind. The first entrant is
 * the favourite: it wins as soon as a block ends with nobody ahead of it. The `taught` rows would flatter the
 * lessons that were written from them, so they come last.
 */
export async function runHeat(
  { budget }: Search,
  track: Track,
  field: readonly Entrant[],
  taught: ReadonlySet<Row>,
  { block_rows, max_blocks }: RaceSettings,
): Promise<{ winner: Entrant; rows: Row[] }> {
  const course = track.rowsFor(field).sort((a, b) => Number(taught.has(a)) - Number(taught.has(b)));
  const rows: Row[] = [];
  let running = field;
  let winner = at(field, 0);

  for (let block = 0; block < max_blocks && running.length > 1; block++) {
    const next = course.splice(0, Math.min(block_rows, Math.floor(budget.remaining / running.length)));
    await track.run(next.flatMap((row) => running.map((entrant) => ({ entrant, row }))));
    rows.push(...next);
    const totals = sharedScores(running, rows).map((scores) => tidy(sum(scores)));
    winner = at(
      running,
      maxBy(range(running.length), (index) => at(totals, index)),
    );
    if (winner === field[0]) break;
    running = running.filter((entrant) => leadOver(winner, entrant, rows) <= CLEAR_LEAD);
  }
  return { winner, rows };
}
