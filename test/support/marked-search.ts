import { defineTask, optimize } from "teamtune";
import { range } from "../../src/base/lists.ts";
import { readJson, readLines, tempDir } from "./files.ts";
import { startModelServer } from "./model-server.ts";

export const marksIn = (text) => [...text.matchAll(/mark-(\d+)/g)].map((match) => Number(match[1]));
export const isTrain = (id) => id.startsWith("t");
export const idsOf = (rollouts) => rollouts.map(({ id }) => id).sort();
export const stepsOf = (events) => events.map(({ charged, accepted }) => [charged, accepted]);
export const unscorable = () => {
  throw new Error("The scorer broke");
};

export const passOnMarks = ({ system, user }) =>
  `Answer: seen ${`${user} ${system}`.match(/mark-\d+/g) ?? "nothing"}`;

/** A team whose roles start from the prompts mark-10, mark-20, and so on. `more` has other keys for some of them. */
export const markedTeam = (topology, names, more = {}) => ({
  topology,
  roles: Object.fromEntries(
    names.map((name, index) => [name, { job: `Be ${name}.`, prompt: `mark-${index + 1}0`, ...more[name] }]),
  ),
});

/** An agent that passes on every mark that it has seen. A manager first delegates to all its workers. */
export function passAllMarks({ messages, tools = [] }) {
  if (tools.length > 0 && !messages.some(({ role }) => role === "tool"))
    return {
      toolCalls: tools.map(({ function: { name } }) => [name, { instructions: `Order for ${name}` }]),
    };
  return `Answer: seen ${[...new Set(JSON.stringify(messages).match(/mark-\d+/g))].sort().join(" ")}`;
}

/**
 * Searches train rows t0, t1... and validation rows v0, v1... with a simulated model. `reflect` writes
 * its nth reflection, with marks such as "mark-3", and its agents pass on the marks in their prompts.
 * So `score` can tell the candidates apart: `mark` is the newest one, and 0 for the seed.
 */
export async function markedSearch({
  T = 3,
  V = 2,
  score = () => 0,
  reflect,
  agent = passOnMarks,
  task,
  ...options
}) {
  const [rollouts, reflections] = [[], []];
  const server = await startModelServer((request) =>
    request.system === undefined ? reflect(reflections.push(request.user), request.user) : agent(request),
  );
  const ids = (letter, count) => range(count).map((index) => `${letter}${index}`);
  const splits = { train: ids("t", T), validation: ids("v", V), test: ["x0"] };
  const rows = Object.values(splits)
    .flat()
    .map((id) => ({ id, input: `input of ${id}`, gold: `gold of ${id}` }));
  const result = await optimize({
    task: defineTask({
      load: () => rows,
      splits,
      score(_, { id }, { reply, transcript }) {
        const marks = marksIn(reply.text);
        const mark = Math.max(0, ...marks);
        const speakers = [...new Set(transcript.slice(1).map(({ source }) => source))];
        const rollout = {
          id,
          marks,
          mark,
          speakers,
          index: rollouts.length,
          reflections: reflections.length,
        };
        rollouts.push(rollout);
        return { score: Number(score(rollout)), feedback: `advice on ${id}` };
      },
      ...task,
    }),
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
    phase: "optimize",
    ...options,
  });
  if (options.dryRun) return result;
  const found = readJson(result.out, "optimization/optimizer_result.json");
  const events = readLines(result.out, "optimization/optimizer_events.jsonl");
  const rolesOf = (sha256) => readJson(result.out, `optimization/bundle-${sha256}.json`).roles;
  return {
    ...found,
    result,
    rollouts,
    reflections,
    server,
    charged: found.budget_snapshot.charged,
    events,
    rolesOf,
    /** The prompts of each candidate that was tried. */
    get tried() {
      return events.flatMap(({ parents, current_sha256 }) =>
        parents.length > 0 ? rolesOf(current_sha256) : [],
      );
    },
  };
}
