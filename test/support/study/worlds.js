import { chance } from "../chance.js";

// Four simulated worlds that differ in what is wrong with the seed prompts. A row has a topic, and the rows
// that "need the rule" of their topic go wrong without it. A seed decides which topics and roles are at fault.

const TOPICS = `tides taxes visas bolts ferns chess bread radio
  loans moths dyes sails coins glass pumps maps`.split(/\s+/);

/** What the writer of prompts can say. Only `rule` and `narrowRule` ever help. */
export const LESSONS = {
  rule: (topic) => `For questions on ${topic}, look the figure up in the ${topic} table and pass it on.`,
  narrowRule: (topic) =>
    `For questions on ${topic}, use the ${topic} table only if the case is marked as an odd one.`,
  mistake: (topic) => `For questions on ${topic}, trust the first figure that comes to mind.`,
  idle: (topic, manner) => `For questions on ${topic}, be ${manner} when you put the answer into words.`,
  haste: "Skip the last step of the work when a case looks easy.",
};

export const WORLDS = {
  /** Half of 16 topics, some common and some rare, lack a fact. Any role may hold it. */
  "missing facts": { topics: 16, skewed: true, faulty: 8, inducible: true },
  /** On 2 of 6 topics one role loses a figure. The rule works only in that role's prompt. */
  "broken hand-off": { topics: 6, faulty: 2, owned: true },
  /** On each of 6 topics the rule mends 20% to 70% of the rows, and breaks the others. */
  "trade-offs": { topics: 6, faulty: 6, mixed: true },
  /** Nothing helps or harms, but any edit draws each row's luck again. */
  "no effect": { topics: 6, faulty: 0, inert: true },
};

export const ROWS = 300;
const ODDS = { sound: 0.85, astray: 0.2, afterMistake: 0.6, hasteCosts: 0.1 };
/** Other rollouts have the row's own luck, whatever the prompts. */
const FRESH_LUCK = 0.3;

/** `roles` are the team's, in working order. */
export function openWorld(name, seed, roles) {
  const kind = WORLDS[name];
  const draw = (...parts) => chance(name, seed, ...parts);
  const topics = TOPICS.slice(0, kind.topics);
  const faulty = topics.toSorted((a, b) => draw("fault", a) - draw("fault", b)).slice(0, kind.faulty);
  const tickets = topics.flatMap((topic, rank) =>
    Array(kind.skewed ? Math.round(60 / (rank + 2)) : 1).fill(topic),
  );
  const cases = Array.from({ length: ROWS }, (_, id) => {
    const topic = tickets[Math.floor(draw("topic", id) * tickets.length)];
    const odd = !kind.mixed || draw("odd", id) < 0.2 + 0.5 * draw("share", topic);
    return { id, topic, needsRule: odd && faulty.includes(topic) };
  });
  const asked = ({ id, topic, needsRule }) =>
    `What is the figure for case-${id}; on ${topic}${kind.mixed && needsRule ? ", an odd one" : ""}?`;

  return {
    ...kind,
    roles,
    cases,
    task: {
      name: "cases",
      load: () => cases.map((one) => ({ id: `${one.id}`, input: asked(one), gold: `key-${one.id}-x` })),
      idealReply: ({ gold }) => `Answer: ${gold}`,
    },
    /** The role whose prompt must hold a topic's rule, where it matters. */
    owner: (topic) => (kind.owned ? roles[Math.floor(draw("owner", topic) * roles.length)] : undefined),
    isRight({ id }, { astray, mistaken, hasty }, ...luckOfTheCall) {
      const fresh = chance(id, ...luckOfTheCall);
      if (kind.inert) return fresh < 0.2 + 0.6 * draw("luck", id);
      const luck = fresh < FRESH_LUCK ? fresh / FRESH_LUCK : draw("luck", id);
      const odds = (astray ? ODDS.astray : ODDS.sound) * (mistaken ? ODDS.afterMistake : 1);
      return luck < odds - (hasty ? ODDS.hasteCosts : 0);
    },
  };
}

/** The cases that a text names, once each. */
export const casesIn = (world, text) =>
  [...new Set(Array.from(text.matchAll(/case-(\d+);/g), ([, id]) => id))].map((id) => world.cases[id]);
