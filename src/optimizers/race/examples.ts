import { at, range } from "../../base/lists.ts";
import type { Row } from "../../data/row.ts";
import type { Search } from "../../protocol/search.ts";
import { eachAnswerInTurn } from "../labelled.ts";
import { withExamples } from "./playbook.ts";
import { type Entrant, failuresOf } from "./track.ts";

/** Long rows make fewer examples, since every later call pays for them. */
const CHARS_FOR_EACH = 250;
/** So that three sets in one heat still leave it rows to run. */
const MOST_OF_TRAIN = 1 / 4;
const NEW_IN_A_SET = 1 / 4;

/** How many examples a prompt may show in this job. */
export function exampleRoom({ task, team, train }: Search, most: number): number {
  if (team.answeringRoles.length === 0 || task.idealReply(at(train, 0)) === undefined) return 0;
  return Math.min(most, Math.floor(train.length * MOST_OF_TRAIN));
}

/** The first set takes some of the leader's failures, and then its examples. Any other is drawn afresh. */
export function exampleSets(search: Search, leader: Entrant, room: number, count: number): Row[][] {
  const { random } = search;
  return range(room > 0 ? count : 0).map((index) => {
    if (index > 0) return drawExamples(search, room, []);
    const missed = random.sample(failuresOf(leader), Math.ceil(room * NEW_IN_A_SET)).map(({ row }) => row);
    return drawExamples(search, room, [...missed, ...random.shuffle(leader.playbook.examples)]);
  });
}

/** Up to `room` examples, as even over the answers as they can be. `preferred` rows are taken before others. */
function drawExamples({ task, train, random }: Search, room: number, preferred: readonly Row[]): Row[] {
  const pool = [...new Set([...preferred, ...random.shuffle(train)])].filter((row) => task.idealReply(row));
  const drawn = eachAnswerInTurn(task, pool, room);
  while (drawn.length > 1 && withExamples(task, "", drawn).length > room * CHARS_FOR_EACH) drawn.pop();
  return random.shuffle(drawn);
}
