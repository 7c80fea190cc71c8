import { counted } from "../../base/figures.ts";
import { sum } from "../../base/lists.ts";
import type { Step } from "../../protocol/search.ts";
import { type Edit, edited } from "./playbook.ts";
import type { RaceSettings } from "./settings.ts";
import type { Entrant, Track } from "./track.ts";

/**
 * Tries each edit alone on failures that it was written for, as far as `room` rollouts go. It passes if it does
 * better on half of them. That shows no gain on other rows, but is the cheapest way to be rid of idle edits.
 */
export async function screen(
  track: Track,
  leader: Entrant,
  edits: readonly Edit[],
  room: number,
  { screen_rows, max_lesson_chars }: RaceSettings,
): Promise<{ passed: Edit[]; dropped: Step[] }> {
  let left = room;
  const tryouts = edits.flatMap((edit) => {
    const entrant = track.enter(edited(leader.playbook, [edit], max_lesson_chars));
    const failures = edit.failures.slice(0, screen_rows);
    if (entrant === leader || failures.length > left) return [];
    left -= failures.length;
    return [{ edit, entrant, failures }];
  });
  await track.run(tryouts.flatMap(({ entrant, failures }) => failures.map(({ row }) => ({ entrant, row }))));

  const passed: Edit[] = [];
  const dropped: Step[] = [];
  for (const { edit, entrant, failures } of tryouts) {
    const gains = failures.map(({ row, score }) => (entrant.runs.get(row)?.score ?? score) - score);
    const mended = gains.filter((gain) => gain > 0).length;
    if (2 * mended >= failures.length && sum(gains) >= 0) passed.push(edit);
    else
      dropped.push({
        candidate: entrant.bundle,
        parents: [leader.bundle],
        accepted: false,
        reason: `This edit did better on ${mended} of ${counted(failures.length, "train row")} that it was written for.`,
      });
  }
  return { passed, dropped };
}
