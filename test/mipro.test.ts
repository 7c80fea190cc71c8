import { defineTask, optimize, SetupError } from "teamtune";
import { describe, expect, test } from "vitest";
import { range } from "../src/base/lists.ts";
import { seededRandom } from "../src/base/random.ts";
import { nextPoint } from "../src/optimizers/mipro/tpe.ts";
import { withDemos } from "../src/teams/demos.ts";
import { readJson, readLines, tempDir } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";

const PIPELINE = { topology: "sequential", teamSize: 2 };
const LABELS = ["rare", "scarce", ...Array(200).fill("common")];
const isTrain = (id) => id.startsWith("t");
const idsIn = (text) => [...text.matchAll(/input of (\w\d+)/g)].map((match) => match[1]);
const tagAskedIn = (request) => request.match(/between <(\w+)> and \S+$/)[1];
const jsonDemosIn = (prompt) =>
  [...prompt.matchAll(/```json\n(.*?)\n```/gs)].map((match) => JSON.parse(match[1]));

/**
 * Searches train rows t0, t1... and validation rows v0, v1... with a simulated model. `replies` has
 * its reflections, by the tag asked for. Its agents say their role, and whether their prompt is "rewarded".
 */
async function search({ T = 8, V = 2, score = () => 1, replies = {}, task, server: given, ...options } = {}) {
  const [rollouts, reflections] = [[], []];
  const server = given ?? (await startModelServer());
  server.script = ({ system, user }) => {
    if (system !== undefined) {
      const role = system.match(/You are the (\w+)/)?.[1] ?? "agent";
      return `Answer: ${role} speaks${system.includes("rewarded") ? " well" : ""}`;
    }
    const tag = tagAskedIn(user);
    reflections.push({ tag, text: user, rolloutsBefore: rollouts.length });
    const count = reflections.filter((asked) => asked.tag === tag).length;
    return replies[tag]?.(count) ?? `<${tag}>new ${tag}</${tag}>`;
  };
  const ids = (letter, count) => range(count).map((index) => `${letter}${index}`);
  const splits = { train: ids("t", T), validation: ids("v", V), test: ["x0"] };
  const rows = Object.values(splits)
    .flat()
    .map((id, index) => ({ id, input: `input of ${id}`, gold: LABELS[index] }));
  const { out } = await optimize({
    task: defineTask({
      load: () => rows,
      splits,
      prompt: "Seed prompt.",
      score(answer, { id }) {
        rollouts.push(id);
        return { score: Number(score({ id, answer, index: rollouts.length - 1 })) };
      },
      ...task,
    }),
    method: "mipro",
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
    phase: "optimize",
    ...options,
  });
  const found = readJson(out, "optimization/optimizer_result.json");
  const [, ...events] = readLines(out, "optimization/optimizer_events.jsonl");
  const trials = events.map((event, index) => ({
    ...event,
    point: found.metadata.trials[index + 1].point,
    roles: readJson(out, `optimization/bundle-${event.current_sha256}.json`).roles,
  }));
  const asked = (tag) => reflections.filter((request) => request.tag === tag).map(({ text }) => text);
  return { ...found, charged: found.budget_snapshot.charged, trials, rollouts, reflections, asked, server };
}

/** The prompts that trials gave to the team's first role with one demo set. */
function promptsWithSet({ trials }, set, role = "solver") {
  const prompts = trials.filter(({ point }) => point[1] === set).map(({ roles }) => roles[role]);
  expect(prompts).not.toEqual([]);
  return prompts;
}

describe("bootstrapped demos", () => {
  const set = { num_trials: 9 };

  test("cost q + 4 + 4V when the team always succeeds, and set 2 is the first four train rows", async () => {
    const job = await search();
    const quota = job.charged - 4 - 4 * 2;
    expect([1, 2, 3, 4]).toContain(quota);
    expect(job.rollouts.slice(quota, quota + 4).sort()).toEqual(["t0", "t1", "t2", "t3"]);
    expect(job.rollouts.slice(quota + 4).some(isTrain)).toBe(false);
    expect(job.stop_reason).toBe("num_trials_complete");
  });

  test("cost 2T + 4V when it always fails, and no prompt holds one", async () => {
    const { charged, server, asked } = await search({ score: () => 0 });
    expect(charged).toBe(2 * 8 + 4 * 2);
    expect(server.requests.map(({ system }) => system).join()).not.toMatch(/Example|input of/);
    expect(asked("instruction")[0]).toContain("There are no examples.");
  });

  test("are train rollouts that scored above 0, as input and reply, and never in set 0", async () => {
    const scores = { t1: 1, t2: 0.1, t4: 1, t6: 1, t7: 1 };
    const job = await search({ set, score: ({ id }) => scores[id] ?? 0 });
    for (const prompt of promptsWithSet(job, 0))
      expect(prompt).toMatch(/^(Seed prompt\.|new instruction)\n$/);
    for (const prompt of promptsWithSet(job, 1)) {
      expect(idsIn(prompt)).not.toEqual([]);
      expect(Object.keys(scores)).toEqual(expect.arrayContaining(idsIn(prompt)));
    }
    for (const prompt of promptsWithSet(job, 2)) {
      expect(idsIn(prompt)).toEqual(["t1", "t2", "t4", "t6"]);
      expect(prompt).toContain("input of t1\nAnswer: agent speaks\n");
    }
    expect(job.rollouts.filter(isTrain).slice(-7).sort()).toEqual(range(7).map((index) => `t${index}`));
    expect(job.server.requests.filter(({ system, messages }) => system && messages.length !== 2)).toEqual([]);
  });

  test("respect metric_threshold", async () => {
    const score = ({ id }) => (id === "t5" ? 0.5 : 0.4);
    const job = await search({ score, set: { ...set, metric_threshold: 0.5 } });
    expect(idsIn(promptsWithSet(job, 2)[0])).toEqual(["t5"]);
  });

  test("give each role its own words", async () => {
    const { trials } = await search({ ...PIPELINE });
    for (const role of ["solver", "verifier"]) {
      const speakers = trials.flatMap(({ roles }) => roles[role].match(/\w+(?= speaks)/g) ?? []);
      expect(new Set(speakers)).toEqual(new Set([role]));
    }
  });

  test("are JSON views with the role's own trace under the paper's preset", async () => {
    const job = await search({ ...PIPELINE, set, preset: "paper" });
    const demos = jsonDemosIn(promptsWithSet(job, 2)[0]);
    expect(demos).toHaveLength(4);
    expect(demos[0]).toEqual({
      task_instance: { id: "t0", input: "input of t0", gold: "rare" },
      answer: "Answer: verifier speaks",
      tool_calls: [],
      winner: null,
      vote_summary: expect.any(String),
      agent_trace: expect.stringMatching(/^role: solver\n/),
      augmented: true,
      runner_score: 1,
      runner_status: "success",
    });
    expect(demos[0].agent_trace.split("messages: ")[1].match(/\w+ speaks/g)).toEqual(["solver speaks"]);
  });
});

describe("labelled demos", () => {
  const set = { max_labeled_demos: 3, max_bootstrapped_demos: 0, propose_instructions: false, num_trials: 6 };

  test("are train rows, cover every label, go to answering roles only, and cost nothing", async () => {
    const { trials, charged, reflections } = await search({ ...PIPELINE, T: 30, set });
    expect({ charged, reflections }).toEqual({ charged: 7 * 2, reflections: [] });
    const taught = trials.filter(({ point }) => point[3] > 0).map(({ roles }) => roles.verifier);
    expect(taught).not.toEqual([]);
    for (const prompt of taught) {
      expect(prompt.match(/(?<=Answer: )\w+/g).sort()).toEqual(["common", "rare", "scarce"]);
      expect(prompt).toContain("input of t0\nAnswer: rare\n");
      expect(idsIn(prompt).every(isTrain)).toBe(true);
    }
    expect(trials.flatMap(({ roles }) => idsIn(roles.solver))).toEqual([]);
  });

  test("do not repeat a row that the set has bootstrapped", async () => {
    const job = await search({ set: { max_labeled_demos: 100, num_trials: 9 } });
    expect(idsIn(promptsWithSet(job, 1)[0]).sort()).toEqual(range(8).map((index) => `t${index}`));
  });

  test("need a task that can write the right reply, and say so before any call", async () => {
    const server = await startModelServer();
    const error = await search({ set, server, task: { contract: "Reply in verse." } }).catch(
      (caught) => caught,
    );
    expect(error).toBeInstanceOf(SetupError);
    expect(error.message).toContain("idealReply");
    expect(server.requests).toEqual([]);
  });
});

describe("proposals", () => {
  test("are all made before validation starts, from train rows alone, 6 calls for each role", async () => {
    const { reflections, rollouts, asked } = await search({ ...PIPELINE, T: 12 });
    const walked = rollouts.filter(isTrain).length;
    expect(new Set(reflections.map(({ rolloutsBefore }) => rolloutsBefore))).toEqual(new Set([walked]));
    expect(reflections.flatMap(({ text }) => idsIn(text)).every(isTrain)).toBe(true);
    const counts = ["notes", "summary", "description", "instruction"].map((tag) => asked(tag).length);
    expect(counts).toEqual([2, 1, 8, 4]);
    expect(asked("notes").map((text) => idsIn(text).length)).toEqual([10, 2]);
    for (const request of asked("instruction")) {
      for (const part of ["new summary", "new description", "Topology: sequential", "Seed prompt."]) {
        expect(request).toContain(part);
      }
      expect(idsIn(request)).toHaveLength(3);
    }
  });

  test("rest on notes of at most ten batches", async () => {
    const { asked } = await search({ T: 120, replies: { notes: (n) => `Completely new fact ${n}.` } });
    expect(asked("notes")).toHaveLength(10);
    expect(asked("summary")[0].match(/new fact/g)).toHaveLength(10);
  });

  test("take no more notes after the fifth COMPLETE", async () => {
    const notes = ["Topic: fish.", "COMPLETE", "complete.", "**COMPLETE**", "COMPLETE: no more", "Complete"];
    const { asked } = await search({ T: 120, replies: { notes: (n) => notes[n - 1] } });
    expect(asked("notes")).toHaveLength(6);
    expect(asked("summary")[0]).toContain("<notes>\nTopic: fish.\n</notes>");
  });

  test("go on without a summary or descriptions that were cut off", async () => {
    const cutOff = () => ({ text: "half a thought", finishReason: "length" });
    const { asked } = await search({ replies: { notes: cutOff, description: cutOff } });
    expect(asked("instruction")).toHaveLength(2);
    expect(asked("instruction").join()).not.toMatch(/data_summary|half a thought/);
  });

  test.each([
    ["Sure.\n<instruction>\nDo this: be brief.\n</instruction>", "Do this: be brief."],
    ["<instruction>Be brief.</instruction> I used the <instruction> tag.", "Be brief."],
    ['**New instruction:** "Be brief."', "Be brief."],
    ['"Yes" is better than "no"', '"Yes" is better than "no"'],
    ["<instruction> </instruction>", "Seed prompt."],
    [{ text: "<instruction>Be br", finishReason: "length" }, "Seed prompt."],
  ])("%j gives the instruction %j", async (reply, instruction) => {
    const set = { max_bootstrapped_demos: 0, data_aware: false, program_aware: false };
    const { trials } = await search({ V: 1, set, replies: { instruction: () => reply } });
    expect(trials.find(({ point }) => point[0] > 0).roles.solver).toBe(`${instruction}\n`);
  });
});

describe("trials", () => {
  const pointsOf = ({ trials }) => trials.map(({ point }) => point);

  test("at the defaults ignore the scores, may change several roles, and a tie keeps the seed", async () => {
    const tied = await search({ ...PIPELINE });
    const rising = await search({ ...PIPELINE, score: ({ id, index }) => (isTrain(id) ? 1 : index / 100) });
    expect(pointsOf(tied)).toHaveLength(3);
    expect(pointsOf(rising)).toEqual(pointsOf(tied));
    const changed = ({ roles }) =>
      Object.keys(roles).filter((role) => roles[role].trim() !== tied.seed_bundle.roles[role]);
    expect(tied.trials.map(changed)).toContainEqual(["solver", "verifier"]);
    expect(tied.incumbent_bundle).toEqual(tied.seed_bundle);
    expect(rising.incumbent_bundle).toMatchObject({
      roles: rising.trials[2].roles,
      demos: [],
      metadata: { optimizer: "mipro", native_compiled: true, selected_demos_by_role: expect.any(Object) },
    });
  });

  test("from the tenth on, favour the instruction that scores", async () => {
    const options = { V: 1, set: { num_trials: 40, max_bootstrapped_demos: 0 } };
    const job = await search({
      ...options,
      replies: { instruction: (n) => (n === 1 ? "rewarded" : "ignored") },
      score: ({ answer }) => answer.endsWith("well"),
    });
    const flat = await search({ ...options, set: { ...options.set, num_trials: 9 } });
    expect(pointsOf(job).slice(0, 9)).toEqual(pointsOf(flat));
    const later = job.trials.slice(9);
    expect(later.filter(({ roles }) => roles.solver === "rewarded\n").length).toBeGreaterThan(31 / 2);
    expect(job.incumbent_bundle.roles.solver).toBe("rewarded\n");
  });

  test.each([1, 4])("do so on each of 20 seeds, with %i roles", (roles) => {
    const sizes = Array(2 * roles).fill(3);
    const shares = range(20).map((seed) => {
      const random = seededRandom(seed);
      const seen = [{ point: sizes.map(() => 0), score: 0 }];
      for (const _ of range(40)) {
        const point = nextPoint(sizes, seen, random);
        seen.push({ point, score: Number(point[0] === 2) });
      }
      return seen.slice(10).filter(({ score }) => score).length / 31;
    });
    expect(Math.min(...shares)).toBeGreaterThan(0.5);
  });

  test("stop at the budget, and rows past it score 0", async () => {
    const job = await search({ V: 4, budget: 16 + 4 + 3, score: ({ index }) => index >= 16 + 4 });
    expect(job).toMatchObject({
      charged: 23,
      stop_reason: "rollout_budget_spent",
      trials: [{ score: 0.75 }],
    });
  });

  test("that the budget has no room for get no proposals", async () => {
    const job = await search({ budget: 10, score: () => 0 });
    expect(job).toMatchObject({
      charged: 10,
      stop_reason: "rollout_budget_spent",
      reflections: [],
      trials: [],
    });
    expect(job.incumbent_bundle).toEqual(job.seed_bundle);
  });

  test("gain nothing from a row that the seed left unscored", async () => {
    const score = ({ id, index }) => {
      if (id === "v0" && index < 16 + 2) throw new Error("The scorer broke");
      return id === "v0";
    };
    const { trials } = await search({ score });
    expect(trials).toMatchObject(Array(3).fill({ score: 0.5, accepted: false }));
  });
});

describe("a demo in a prompt", () => {
  const long = "z".repeat(5000);
  const rendered = (demo) => jsonDemosIn(withDemos("Do it.", [demo]))[0];
  const kept = (text) => text.match(/z/g).length;

  test("follows the trimmed instruction, as numbered and indented JSON", () => {
    expect(withDemos("  Do it.\n\n", [])).toBe("Do it.\n");
    const prompt = withDemos(" Do it. ", [{ answer: "ja" }, { answer: "né" }]);
    expect(prompt).toMatch(/^Do it\.\n\n### .+\n.+\n\n#### Example 1\n/);
    expect(prompt).toContain('#### Example 2\n```json\n{\n  "answer": "né"\n}\n```\n');
  });

  test("has the known keys first, then the rest by name", () => {
    const demo = { zebra: 1, patch: 1, apple: 1, answer: 1, task_instance: 1 };
    expect(Object.keys(rendered(demo))).toEqual(["task_instance", "answer", "patch", "apple", "zebra"]);
  });

  test("keeps 1,400 characters of a known key, 800 of another, and half at each level down to 300", () => {
    const nested = { text: long, in: { text: long, in: [long] } };
    const {
      answer,
      other,
      task_instance: top,
    } = rendered({ answer: long, other: long, task_instance: nested });
    expect([answer, other, top.text, top.in.text, top.in.in[0]].map(kept)).toEqual([
      1400, 800, 700, 350, 300,
    ]);
    expect(answer).toMatch(/^z{770}\n.*3600.*\nz{630}$/);
  });

  test("keeps 12 keys and 6 items, and says how many went", () => {
    const letters = [..."onmlkjihgfedcba"];
    const { list, object } = rendered({
      list: range(10),
      object: Object.fromEntries(letters.map((key) => [key, 1])),
    });
    expect(list).toEqual([...range(6), "4 more items left out"]);
    expect(Object.keys(object).join("")).toBe("abcdefghijkl...");
    expect(object["..."]).toBe("3 more keys left out");
  });

  test("of several lines marks where the input ends, and is clipped", () => {
    expect(withDemos("Do it.", [{ input: "a\nb", reply: "c" }])).toContain("Input:\na\nb\n\nReply:\nc\n");
    expect(kept(withDemos("Do it.", [{ input: long, reply: long }]))).toBe(2 * 1400);
  });
});
