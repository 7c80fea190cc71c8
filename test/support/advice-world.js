import { chance } from "./chance.js";

// A simulated world for comparing methods. Row n is of kind n mod 5. An agent repeats the advice that it was
// given or has heard, and the writer of prompts offers advice blindly: 40% helps, 40% is idle, 20% harms.
// Nothing here knows which method asks; `writers/` only puts the same advice into each method's form.

const KINDS = ["dates", "sums", "names", "units", "signs"];
const HELPFUL = KINDS.map((kind) => `Always check the ${kind} twice.`);
const IDLE = ["polite", "calm", "brief", "formal", "warm"].map((manner) => `Keep your tone ${manner}.`);
const HARMFUL = ["Guess when a task looks long.", "Skip the last step of the work."];
const ADVICE = [...HELPFUL, ...IDLE, ...HARMFUL];

const countIn = (text, advice) => advice.filter((one) => text.includes(one)).length;

export const adviceTask = (count) => ({
  name: "advice",
  load: () =>
    Array.from({ length: count }, (_, n) => ({ id: `${n}`, input: `question-${n};`, gold: `${n}` })),
});

/** A row is right 30% of the time, 90% with the advice for its kind, and 15 points less for each harm. */
export const PROMPTS_MATTER = {
  isRight({ row, heard, seed }) {
    const helped = heard.includes(HELPFUL[row % KINDS.length]);
    return chance(row, seed) < (helped ? 0.9 : 0.3) - 0.15 * countIn(heard, HARMFUL);
  },
  quality: (text) => Math.max(0, 0.3 + 0.12 * countIn(text, HELPFUL) - 0.15 * countIn(text, HARMFUL)),
};

/** A row has its own difficulty, and any edit of any prompt draws its luck again. */
export const ONLY_LUCK = {
  isRight: ({ row, heard, seed }) => chance(row, seed, heard) < 0.2 + 0.6 * chance("difficulty", row),
  quality: (text) => chance(text),
};

/** What the world's writer says to a method's own request, or undefined if the request is an agent's. */
export async function writerIn(world, method) {
  const { default: reply } = await import(
    /* @vite-ignore */ new URL(`writers/${method}.js`, import.meta.url).href
  );
  return ({ system, user, seed }) => {
    let draws = 0;
    function idea() {
      const draw = chance(seed, draws++);
      const kind = draw < 0.4 ? HELPFUL : draw < 0.8 ? IDLE : HARMFUL;
      return kind[Math.floor(chance(seed, draws, "which") * kind.length)];
    }
    return reply({ system, user, idea, rate: world.quality });
  };
}

export async function scriptOf(world, method) {
  const write = await writerIn(world, method);
  return (request) => write(request) ?? play(world, request);
}

function play(world, { messages, tools = [], seed }) {
  const heard = messages.map(({ content }) => content).join("\n");
  const [question, row] = heard.match(/question-(\d+);/) ?? [];
  if (tools.length > 0 && !messages.some(({ role }) => role === "tool"))
    return { toolCalls: tools.map((tool) => [tool.function.name, { instructions: `Work on ${question}` }]) };
  const repeated = ADVICE.filter((one) => heard.includes(one)).join(" ");
  // The mark makes an edit upstream reach the agent that answers.
  const mark = chance(heard).toFixed(6);
  return `${repeated} (${mark})\nAnswer: ${world.isRight({ row, heard, seed }) ? row : "unsure"}`;
}
