import { at, groupBy, range } from "../../base/lists.ts";
import type { Row } from "../../data/row.ts";
import type { Search } from "../../protocol/search.ts";
import type { ScoredRun } from "../evidence.ts";
import { openWriter } from "../writer.ts";
import { type Edit, keyOf } from "./playbook.ts";
import { editsIn } from "./reply.ts";
import { type Brief, editRequest } from "./request.ts";
import type { RaceSettings } from "./settings.ts";
import { type Entrant, failuresOf, solvedBy } from "./track.ts";

const ROLLOUTS_FOR_A_REFLECTION = 8;
/** A round reads `least` failures even if it has read some before, and looks for more if under `new` are unread. */
const FAILURES = { new: 4, least: 8, most: 16 };
/** A model that gave nothing usable in so many replies is not paid for more. */
const MOST_USELESS_REPLIES = 4;

export function mostReflections(budget: number, { max_lesson_chars, group_size }: RaceSettings): number {
  if (max_lesson_chars === 0) return 0;
  return Math.ceil(budget / Math.min(ROLLOUTS_FOR_A_REFLECTION, 2 * group_size));
}

/** Turns failures into edits, with the reflection model. */
export function openCoach(search: Search, settings: RaceSettings) {
  const { team, random, budget } = search;
  const writer = openWriter(search);
  const readings = new Map<Row, number>();
  const readingsOf = ({ row }: ScoredRun) => readings.get(row) ?? 0;
  const unreadOf = (entrant: Entrant) => failuresOf(entrant).filter((run) => readingsOf(run) === 0).length;
  let asked = 0;
  let understood = false;

  const left = () =>
    !understood && asked >= MOST_USELESS_REPLIES ? 0 : mostReflections(budget.maximum, settings) - asked;

  /** The failures that are most worth reading: those read least, then the worst. */
  const agendaOf = (entrant: Entrant) =>
    failuresOf(entrant)
      .sort((a, b) => readingsOf(a) - readingsOf(b) || a.score - b.score)
      .slice(
        0,
        Math.max(settings.group_size, Math.min(FAILURES.most, Math.max(FAILURES.least, unreadOf(entrant)))),
      );

  async function consult(brief: Brief, label: string): Promise<Edit[]> {
    const prompt = editRequest(search, brief, settings.max_lesson_chars);
    const edits = await writer.write({ prompt, label }, (reply) => editsIn(reply, brief, team.allRoles));
    understood ||= edits !== undefined;
    return edits ?? [];
  }

  return {
    writer,
    reflectionsLeft: left,
    needsFailures: (entrant: Entrant) => unreadOf(entrant) < FAILURES.new,

    /** Reflects on several groups of failures at once. All is drawn before it waits, so the calls may overlap. */
    async editsFor(entrant: Entrant): Promise<Edit[]> {
      const size = settings.group_size;
      const agenda = agendaOf(entrant);
      const count = Math.min(left(), Math.ceil(agenda.length / size));
      const replies = range(count).map((group) => {
        const failures = agenda.filter((_, index) => index % count === group).slice(0, size);
        for (const run of failures) readings.set(run.row, readingsOf(run) + 1);
        const roles = settings.blame ? team.roles : [at(team.roles, asked % team.roles.length)];
        const solved = random.sample(solvedBy(entrant), size);
        return consult({ playbook: entrant.playbook, roles, failures, solved }, `edits ${asked++}`);
      });
      return withoutRepeats((await Promise.all(replies)).flat());
    },
  };
}

/** An edit that several reflections made stands once, and answers for the failures of them all. */
function withoutRepeats(edits: readonly Edit[]): Edit[] {
  const same = groupBy(edits, ({ add, remove }) => JSON.stringify([add && keyOf(add), remove.map(keyOf)]));
  return [...same.values()].map((group) => ({
    ...at(group, 0),
    failures: [...new Set(group.flatMap(({ failures }) => failures))],
  }));
}
