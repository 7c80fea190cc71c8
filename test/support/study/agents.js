import { chance } from "../chance.js";
import { casesIn, LESSONS } from "./worlds.js";

// A simulated agent of the study's worlds. It signs its report, and builds on the reports that it has heard.

const SIGNS = { ruled: "used the table", lost: "lost the figure", mistaken: "guessed", hasty: "hurried" };
/** An example in a prompt teaches its topic's rule for this share of the rows. */
const EXAMPLE_STRENGTH = 0.5;

export function playAgent(world, { system, messages, tools = [], seed }) {
  const heard = messages.flatMap(({ role, content }) => (role === "system" ? [] : content)).join("\n");
  const [one] = casesIn(world, heard);
  if (tools.length > 0 && !messages.some(({ role }) => role === "tool"))
    return { toolCalls: tools.map((tool) => [tool.function.name, { instructions: "Do your part." }]) };

  const role = system.match(/You are the ([\w ]+) in a team/)?.[1].replaceAll(" ", "_") ?? world.roles[0];
  const owner = world.owner(one.topic);
  const follows = followsRule(world, one, system);
  const own = {
    ruled: follows && (owner ?? role) === role,
    lost: one.needsRule && owner === role && !follows,
    mistaken: system.includes(LESSONS.mistake(one.topic)),
    hasty: system.includes(LESSONS.haste),
  };
  const signs = Object.keys(SIGNS).filter((sign) => own[sign] || heard.includes(SIGNS[sign]));
  const state = Object.fromEntries(signs.map((sign) => [sign, true]));
  const astray = owner ? state.lost : one.needsRule ? !state.ruled : world.mixed && state.ruled;

  const isShown = system.includes(`key-${one.id}-x`);
  const right = isShown || world.isRight(one, { ...state, astray }, system, heard, seed);
  const standing = !world.inert && (astray || state.mistaken) ? "astray" : "sound";
  // The mark makes an edit upstream reach the agent that answers.
  const remarks = [...signs.map((sign) => SIGNS[sign]), `mark ${chance(system, heard).toFixed(4)}`];
  const report = `${role} is ${standing} on case-${one.id}; ${remarks.join(", ")}.`;
  const answers = role === (world.roles.find((name) => name.startsWith("manager")) ?? world.roles.at(-1));
  return answers ? `${report}\nAnswer: ${right ? "key" : "miss"}-${one.id}-x` : report;
}

function followsRule(world, { id, topic, needsRule }, prompt) {
  if (prompt.includes(LESSONS.rule(topic))) return true;
  if (prompt.includes(LESSONS.narrowRule(topic))) return needsRule;
  const hasExample = casesIn(world, prompt).some((shown) => shown.topic === topic && shown.needsRule);
  return hasExample && chance("example", id) < EXAMPLE_STRENGTH;
}
