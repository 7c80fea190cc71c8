import type { Row } from "../../data/row.ts";
import type { Search, SearchEnd, Step } from "../../protocol/search.ts";
import { meanScore, standing } from "../scores.ts";
import { openCoach } from "./coach.ts";
import { exampleRoom, exampleSets } from "./examples.ts";
import { leadOver, runHeat } from "./heat.ts";
import { edited } from "./playbook.ts";
import { screen } from "./screen.ts";
import type { RaceSettings } from "./settings.ts";
import { type Entrant, failuresOf, meanOf, openTrack, sharedScores } from "./track.ts";

export const LEAST_BUDGET = 12;
/** With fewer rollouts left, a heat would be decided by luck. A small budget goes on until half of it is spent. */
const LEAST_FOR_A_ROUND = 24;
const SURVEY_ROWS = 32;

/** A round finds failures, has edits written for them, screens the edits, and races what passed against the leader. */
export async function runRounds(search: Search, settings: RaceSettings): Promise<SearchEnd> {
  const { budget } = search;
  const track = openTrack(search);
  const coach = openCoach(search, settings);
  const room = settings.max_blocks > 0 ? exampleRoom(search, settings.max_examples) : 0;
  let leader = track.enter({ lessons: [], examples: [] });
  let examplesAreDue = false;
  let idleRounds = 0;
  let rounds = 0;
  let isStuck = false;
  const report = (step?: Step) => search.report(leader.bundle, meanOf(leader), step);
  /** What a survey or a screening may spend, so that the heat after them can be paid for. */
  const share = () => Math.floor(budget.remaining / 3);

  async function survey(): Promise<void> {
    const unseen = track.rowsFor([leader]).filter((row) => !leader.runs.has(row));
    await track.run(unseen.slice(0, Math.min(SURVEY_ROWS, share())).map((row) => ({ entrant: leader, row })));
    report();
  }

  /** Whether it found something that beat the leader. */
  async function round(): Promise<boolean> {
    if (coach.needsFailures(leader)) await survey();
    if (failuresOf(leader).length === 0) return false;
    const { passed, dropped } = await screen(track, leader, await coach.editsFor(leader), share(), settings);
    for (const step of dropped) report(step);

    const former = leader;
    const taught = track.enter(edited(former.playbook, passed, settings.max_lesson_chars));
    // Examples make every later call dearer, so they wait until lessons stall.
    const setCount = taught === former ? 2 : Number(examplesAreDue);
    const sets = exampleSets(search, former, room, setCount).map((examples) =>
      track.enter({ ...taught.playbook, examples }),
    );
    const field = [...new Set([taught, former, ...sets])];
    const taughtRows = new Set(passed.flatMap(({ failures }) => failures.map(({ row }) => row)));
    const { winner, rows } = await runHeat(search, track, field, taughtRows, settings);

    leader = winner;
    for (const entrant of field)
      if (entrant !== former) report({ ...stepOf(entrant, former, rows), accepted: entrant === winner });
    const gained = rows.length > 0 ? leadOver(winner, former, rows) > 0 : winner !== former;
    examplesAreDue = !gained || sets.includes(winner);
    return gained;
  }

  function stopReason(): string | undefined {
    if (isStuck || (coach.reflectionsLeft() === 0 && room === 0)) return "nothing_left_to_try";
    if (idleRounds >= settings.patience) return "no_gain";
    return budget.remaining < Math.min(LEAST_FOR_A_ROUND, budget.maximum / 2) ? "budget" : undefined;
  }

  const callsLeft = () => budget.remaining + coach.reflectionsLeft();
  for (; stopReason() === undefined; rounds++) {
    const before = callsLeft();
    idleRounds = (await round()) ? 0 : idleRounds + 1;
    // On a few train rows, candidates whose scores are all known could beat each other in turn for ever.
    isStuck = callsLeft() === before;
  }
  const { lessons, examples } = leader.playbook;
  return {
    stopReason: stopReason(),
    metadata: {
      rounds,
      lessons,
      example_rows: examples.map(({ id }) => id),
      malformed_reflections: coach.writer.malformed,
    },
  };
}

function stepOf(entrant: Entrant, leader: Entrant, rows: readonly Row[]): Omit<Step, "accepted"> {
  const [own = [], other = []] = sharedScores([entrant, leader], rows);
  const step = { candidate: entrant.bundle, parents: [leader.bundle] };
  if (own.length === 0) return { ...step, reason: "It was not raced." };
  return { ...step, score: meanScore(own), reason: standing(own, "the leader", other, "train") };
}
