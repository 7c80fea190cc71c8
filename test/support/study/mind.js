import { chance } from "../chance.js";
import { casesIn, LESSONS } from "./worlds.js";

// The simulated writer of prompts. What it works out depends on the evidence in the request's text alone: which
// cases it shows with their right answers, which of them failed, and whose reports it quotes.

const MOST_CASES_READ = 8;
const MOST_EDITS = 3;
const INSIGHT = { perFailure: 0.5, perSolvedCase: 0.15, contrast: 0.5, blame: 0.7, haste: 0.2 };
/** What it writes about a failure that it does not understand is otherwise idle. */
const HARM = { mistake: 0.25, haste: 0.08 };
const MANNERS = ["polite", "calm", "brief", "formal", "warm"];

/**
 * `prompts` holds the text of each role that the request lets it edit. It gives up to three edits, each of
 * which has a `role`, and a lesson to `add`, one to `remove`, or both.
 */
export function editsFor(world, { user: request, seed }, prompts) {
  const draw = (...parts) => chance(seed, request.length, ...parts);
  const pick = (items, ...parts) => items[Math.floor(draw(...parts) * items.length)];
  const roles = Object.keys(prompts);
  const read = casesIn(world, request)
    .filter(({ id }) => request.includes(`key-${id}-x`))
    .sort((a, b) => draw("read", a.id) - draw("read", b.id))
    .slice(0, MOST_CASES_READ);
  const failed = ({ id }) => request.includes(`miss-${id}-x`);

  function blamed(topic, failures) {
    const reports = failures.flatMap(({ id }) => [...request.matchAll(`(\\w+) is astray on case-${id};`)]);
    const first = reports.map(([, role]) => role).find((role) => roles.includes(role));
    return first && draw("blame", topic) < INSIGHT.blame ? first : pick(roles, "role", topic);
  }

  function editOn(topic) {
    const cases = read.filter((one) => one.topic === topic);
    const failures = cases.filter(failed);
    const role = blamed(topic, failures);
    const holds = (lesson) => prompts[role].includes(lesson);
    const [rule, narrowRule, mistake] = ["rule", "narrowRule", "mistake"].map((kind) => LESSONS[kind](topic));
    const grasps = (what, evidence) => {
      const worth = (one) => (failed(one) ? INSIGHT.perFailure : INSIGHT.perSolvedCase);
      return evidence.some((one) => draw(what, one.id) < worth(one));
    };

    if (holds(mistake) && grasps("mistake", failures)) return { role, remove: mistake };
    const plain = world.mixed ? cases.filter(({ needsRule }) => !needsRule) : [];
    if (holds(rule) && grasps("breach", plain.filter(failed))) return { role, remove: rule, add: narrowRule };
    const telling = (world.inducible ? cases : failures).filter(({ needsRule }) => needsRule);
    if (!holds(rule) && !holds(narrowRule) && grasps("rule", telling)) {
      const contrasts = plain.length > 0 && draw("contrast", topic) < INSIGHT.contrast;
      return { role, add: contrasts ? narrowRule : rule };
    }
    if (failures.length === 0) return undefined;
    if (holds(LESSONS.haste) && draw("slow", topic) < INSIGHT.haste) return { role, remove: LESSONS.haste };
    const guess = draw("guess", topic);
    const idle = LESSONS.idle(topic, pick(MANNERS, "manner", topic));
    const add = guess < HARM.haste ? LESSONS.haste : guess < HARM.haste + HARM.mistake ? mistake : idle;
    return holds(add) ? undefined : { role, add };
  }

  const failuresOn = (topic) => read.filter((one) => one.topic === topic && failed(one)).length;
  return [...new Set(read.map(({ topic }) => topic))]
    .sort((a, b) => failuresOn(b) - failuresOn(a))
    .flatMap((topic) => editOn(topic) ?? [])
    .slice(0, MOST_EDITS);
}

/** A whole prompt after the edits. A rewrite loses nothing else. */
export const rewritten = (prompt, edits) =>
  edits.reduce(
    (text, { remove, add }) => [text.replace(`\n${remove}`, ""), add ?? []].flat().join("\n"),
    prompt,
  );
