import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { range, sum } from "../src/base/lists.ts";
import { edited } from "../src/optimizers/race/playbook.ts";
import { chance } from "./support/chance.js";
import {
  idsOf,
  isTrain,
  markedSearch,
  markedTeam,
  passAllMarks,
  unscorable,
} from "./support/marked-search.ts";

const edits = (...list) => JSON.stringify({ edits: list });
const NO_EDITS = edits();
/** A writer that gives these replies in turn, and then finds nothing to change. */
const saying =
  (...replies) =>
  (n) =>
    replies[n - 1] ?? NO_EDITS;
const race = ({ set, ...options }) =>
  markedSearch({
    ...{ method: "race", T: 100, budget: 200, cache: false, reflect: saying(), ...options },
    set: { max_examples: 0, patience: 1, ...set },
  });
const numberOf = (id) => Number(id.slice(1));
const textsOf = ({ metadata }) => metadata.lessons.map(({ text }) => text);
const runsWith = ({ rollouts }, ...marks) => rollouts.filter((one) => `${one.marks}` === `${marks}`);
const failuresIn = (request) =>
  Array.from(request.matchAll(/## Failure \d+\n\n<task>\s*input of (t\d+)/g), ([, id]) => id);
const solvedBy =
  (mark) =>
  ({ marks }) =>
    marks.includes(mark);
const chain = (more) => ({ team: markedTeam("sequential", ["first", "last"], more), agent: passAllMarks });

describe("a reflection", () => {
  test("reads a group of failures with their feedback and every role's words, beside solved rows", async () => {
    const job = await race({ ...chain(), score: ({ id }) => numberOf(id) % 4 === 0 });
    const groups = job.reflections.map(failuresIn);
    expect(groups.map((group) => group.length)).toEqual([4, 4, 4, 4]);
    expect(new Set(groups.flat()).size).toBe(16);
    const [failures, solved] = job.reflections[0].split("# Solved tasks");
    for (const id of groups[0]) expect(failures).toContain(`advice on ${id}`);
    expect(failures).toMatch(/\[first\] Answer: seen mark-10\n\[last\] Answer: seen mark-10 mark-20/);
    expect(solved.match(/(?<=input of t)\d+/g).map((number) => number % 4)).toEqual([0, 0, 0, 0]);
  });

  test("edits only the role that it blames, and the seed's words stay", async () => {
    const job = await race({
      ...chain(),
      reflect: saying(edits({ role: "First", add: "mark-1" })),
      score: solvedBy(1),
    });
    expect(job.incumbent_bundle.roles).toEqual({
      first: "mark-10\n\n### Lessons\n- mark-1",
      last: "mark-20",
    });
  });

  test("cannot edit a role that is frozen or unknown", async () => {
    const team = markedTeam("sequential", ["first", "middle", "last"], { first: { frozen: true } });
    const reflect = saying(edits({ role: "first", add: "mark-1" }), edits({ role: "nobody", add: "mark-1" }));
    const job = await race({ team, agent: passAllMarks, reflect, score: solvedBy(1) });
    expect(job.tried).toEqual([]);
    expect(job.metadata.malformed_reflections).toBe(2);
  });

  test("is offered one role, in turn, when blame is off", async () => {
    const job = await race({ ...chain(), set: { blame: false } });
    const offered = job.reflections.map((request) => `${request.match(/(?<=^## )(first|last)$/gm)}`);
    expect(offered.sort()).toEqual(["first", "first", "last", "last"]);
  });

  test.each([
    ["in a fence, after some words", `Here they are:\n\`\`\`json\n${edits({ add: "mark-1" })}\n\`\`\``],
    [
      "with numbers as text and empty fields",
      edits({ add: " mark-1\n", failures: "1, 2", remove: null, role: null }),
    ],
    [
      "beside an edit of no use",
      edits("nonsense", { add: "x".repeat(601) }, { add: "mark-1", failures: [99] }),
    ],
    ["as a bare list, with a list for its lesson", JSON.stringify([{ add: ["mark-1"], failures: ["1-4"] }])],
  ])("is understood %s", async (_, reply) => {
    expect(textsOf(await race({ reflect: saying(reply), score: solvedBy(1) }))).toEqual(["mark-1"]);
  });

  test("keeps the backslashes of LaTeX, whether they were doubled or not", async () => {
    const reply = String.raw`{"edits": [{"add": "mark-1:\n\"\frac{1}{\sqrt 2}\" in \\boxed{}"}]}`;
    const job = await race({ reflect: saying(reply), score: solvedBy(1) });
    expect(textsOf(job)).toEqual([String.raw`mark-1: "\frac{1}{\sqrt 2}" in \boxed{}`]);
  });

  test("may name a member for its role, but a lesson for a frozen role goes to no other", async () => {
    const ofAMember = saying(edits({ role: "last_1", add: "mark-1" }));
    const { metadata } = await race({ ...chain(), reflect: ofAMember, score: solvedBy(1) });
    expect(metadata.lessons).toMatchObject([{ role: "last" }]);
    const frozen = await race({
      ...chain({ last: { frozen: true } }),
      reflect: ofAMember,
      score: solvedBy(1),
    });
    expect(frozen.tried).toEqual([]);
  });

  test("sees every agent of a long transcript, and is told what is left out", async () => {
    const job = await race({ T: 1, topology: "decentralized", teamSize: 10, rounds: 4, budget: 12 });
    const [request] = job.reflections;
    expect(new Set(request.match(/^\[\w+_\d+/gm)).size).toBe(10);
    expect(request).toContain("[16 of the later messages are left out]");
  });

  test("is no longer asked for once four replies were of no use", async () => {
    const job = await race({ reflect: () => "I like turtles.", set: { patience: 9 } });
    expect(job.reflections).toHaveLength(4);
    expect(job).toMatchObject({ stop_reason: "nothing_left_to_try", charged: 32 });
  });
});

describe("an edit", () => {
  test("is first tried alone on its own failures, and races only if it mends one", async () => {
    let cited;
    function reflect(n, request) {
      if (n > 1) return NO_EDITS;
      cited = failuresIn(request);
      return edits({ add: "mark-1", failures: [1, 2, 3] }, { add: "mark-2", failures: [4] });
    }
    const job = await race({ reflect, score: solvedBy(2) });
    expect(idsOf(runsWith(job, 1))).toEqual(cited.slice(0, 2).sort());
    expect(textsOf(job)).toEqual(["mark-2"]);
    expect(job.events.find(({ accepted }) => accepted === false).reason).toBe(
      "This edit did better on 0 of 2 train rows that it was written for.",
    );
  });

  test("that several reflections made is tried once", async () => {
    const job = await race({ reflect: (n) => edits({ add: n % 2 ? "Use mark-1" : "use MARK-1" }) });
    expect(job.charged).toBe(32 + 2);
  });

  test("can put one lesson in the place of two", async () => {
    const reflect = (_, request) =>
      request.includes("\n2. mark")
        ? edits({ remove: ["1. Round to 3 places", "Lesson 2"], add: "mark-3" })
        : edits({ add: "mark-1" }, { add: "mark-2" });
    const score = ({ mark }) => (mark === 3 ? 1 : mark > 0 ? 0.5 : 0);
    expect(textsOf(await race({ reflect, score }))).toEqual(["mark-3"]);
  });

  test("takes the place of an older lesson when the role's room is full", async () => {
    const reflect = (_, request) =>
      request.includes("1. mark-1")
        ? edits({ add: "mark-2", failures: [1] })
        : edits({ add: "mark-1", failures: "1-4" });
    const job = await race({ reflect, score: ({ mark }) => mark / 2, set: { max_lesson_chars: 10 } });
    expect(textsOf(job)).toEqual(["mark-2"]);
  });

  test("keeps each role's lessons under the cap, and the best supported of them", () => {
    const lesson = fc.record({
      role: fc.constantFrom("a", "b"),
      text: fc.stringMatching(/^[a-z]{1,30}$/),
      support: fc.nat(5),
    });
    const lessons = fc.uniqueArray(lesson, { selector: ({ text }) => text, maxLength: 12 });
    fc.assert(
      fc.property(lessons, fc.integer({ min: 30, max: 100 }), (all, cap) => {
        const additions = all.map((add) => ({ add, remove: [], failures: [] }));
        const kept = edited({ lessons: [], examples: [] }, additions, cap).lessons;
        for (const role of ["a", "b"]) {
          const own = kept.filter((one) => one.role === role);
          const pruned = all.filter((one) => one.role === role && !kept.includes(one));
          const length = sum(own.map(({ text }) => text.length));
          expect(length).toBeLessThanOrEqual(cap);
          if (pruned.length > 0) expect(pruned.some(({ text }) => length + text.length > cap)).toBe(true);
          for (const { support } of pruned) expect(own.filter((one) => one.support < support)).toEqual([]);
        }
      }),
    );
  });
});

describe("a heat", () => {
  const oneEdit = saying(edits({ add: "mark-1" }));

  test("runs both on the same new rows, with the same seeds", async () => {
    const job = await race({ reflect: oneEdit, score: solvedBy(1) });
    const raced = job.rollouts.slice(32 + 2, 32 + 2 + 32);
    const [ofTheLeader, ofTheEdit] = [0, 1].map((mark) => idsOf(raced.filter((one) => one.mark === mark)));
    expect(ofTheEdit).toEqual(ofTheLeader);
    expect(new Set([...ofTheEdit, ...idsOf(job.rollouts.slice(0, 32))]).size).toBe(16 + 32);
    for (const id of ofTheEdit) {
      const seeds = job.server.requests
        .filter(({ user }) => user === `input of ${id}`)
        .map(({ seed }) => seed);
      expect(seeds).toEqual([seeds[0], seeds[0]]);
    }
    expect(job.events.find(({ accepted }) => accepted).reason).toBe(
      "It scored 100.0%, and the leader 0.0%, on 16 train rows.",
    );
  });

  test("drops an edit that mends its own failures and breaks more, after one block", async () => {
    const score = ({ id, mark }) => (numberOf(id) % 5 === 0) === (mark === 1);
    const job = await race({ reflect: oneEdit, score });
    expect(job.incumbent_bundle).toEqual(job.seed_bundle);
    expect(job).toMatchObject({ charged: 32 + 2 + 2 * 16, stop_reason: "no_gain" });
    expect(textsOf(await race({ reflect: oneEdit, score, set: { max_blocks: 0 } }))).toEqual(["mark-1"]);
  });

  test("gives an edit that is one row behind a second block", async () => {
    // The edit mends its two failures and loses the heat's first row. Then it ties, and wins the second block.
    const ofTheEdit = [1, 1, 0, ...Array(15).fill(0.5)];
    const job = await race({
      reflect: oneEdit,
      score: ({ mark }) => (mark === 0 ? 0.5 : (ofTheEdit.shift() ?? 1)),
    });
    expect(job.events.find(({ accepted }) => accepted).reason).toMatch(/on 32 train rows/);
  });

  test("leaves out rows that could not be scored", async () => {
    const score = ({ id, mark }) => (mark === 1 && numberOf(id) % 2 ? unscorable() : 0.4 + 0.1 * mark);
    const job = await race({ reflect: oneEdit, score, set: { screen_rows: 0 } });
    expect(job.events.find(({ accepted }) => accepted).reason).toMatch(
      /^It scored 50.0%, and the leader 40.0%/,
    );
  });
});

describe("examples", () => {
  const labelled = (more) => ({
    task: { idealReply: ({ id }) => `Answer: mark-${1 + (numberOf(id) % 3)}` },
    set: { max_examples: 6 },
    score: ({ marks }) => new Set(marks.filter((mark) => mark < 10)).size / 4,
    ...more,
  });
  const shownIn = (prompt) => prompt.match(/(?<=input of )t\d+/g) ?? [];

  test("gain where no reflection is of use, show each answer equally, and are never raced on", async () => {
    const job = await race(labelled({ reflect: () => "I like turtles." }));
    const { example_rows } = job.metadata;
    expect(shownIn(job.incumbent_bundle.roles.solver)).toEqual(example_rows);
    expect(example_rows.map((id) => numberOf(id) % 3).sort()).toEqual([0, 0, 1, 1, 2, 2]);
    const rollouts = job.server.requests.filter(({ system }) => system);
    expect(rollouts.filter(({ system, user }) => shownIn(system).includes(shownIn(user)[0]))).toEqual([]);
  });

  test("go only to a role that answers", async () => {
    const { roles } = (await race(labelled(chain()))).incumbent_bundle;
    expect([roles.first, shownIn(roles.last).length]).toEqual(["mark-10", 6]);
  });

  test("are not kept if they gain nothing", async () => {
    const job = await race(labelled({ score: () => 0.5 }));
    expect(job.tried).toHaveLength(2);
    expect(job.incumbent_bundle).toEqual(job.seed_bundle);
  });

  test("wait while lessons gain", async () => {
    const job = await race(labelled({ reflect: saying(edits({ add: "mark-9" })), score: solvedBy(9) }));
    expect(job.tried.flatMap(({ solver }) => shownIn(solver))).toEqual([]);
    expect(textsOf(job)).toEqual(["mark-9"]);
  });
});

describe("the search", () => {
  test("stops without reflecting when it finds no failure", async () => {
    const job = await race({ score: () => 1, set: { patience: 3 } });
    expect(job).toMatchObject({ stop_reason: "no_gain", charged: 96, reflections: [] });
  });

  test("ends when a round finds nothing new to run, however patient it is", async () => {
    const job = await race({
      ...{
        T: 4,
        reflect: () => "I like turtles.",
        task: { idealReply: ({ id }) => `Answer: mark-${numberOf(id) + 1}` },
      },
      // Each example is best on another row, so that each can beat another.
      score: ({ id, mark }) => ((numberOf(id) + mark) % 4) / 4,
      set: { max_examples: 1, patience: 1000 },
    });
    expect(job.stop_reason).toBe("nothing_left_to_try");
    expect(job.metadata.rounds).toBeLessThan(20);
  });

  test("refuses a budget that cannot pay for one round", async () => {
    await expect(race({ budget: 11 })).rejects.toThrow("race cannot try one new prompt within 11 rollouts");
  });

  test("ends by itself within its budget, on train rows alone, and pays for no rollout twice", async () => {
    const sizes = fc.record({ T: fc.integer({ min: 1, max: 40 }), budget: fc.integer({ min: 12, max: 90 }) });
    const settings = fc.record({
      group_size: fc.integer({ min: 1, max: 20 }),
      screen_rows: fc.nat(4),
      block_rows: fc.integer({ min: 1, max: 20 }),
      max_blocks: fc.nat(3),
      max_examples: fc.nat(8),
      patience: fc.integer({ min: 1, max: 5 }),
    });
    await fc.assert(
      fc.asyncProperty(sizes, settings, async ({ T, budget }, set) => {
        const job = await race({
          ...{ T, budget, set, task: { idealReply: ({ gold }) => `Answer: ${gold}` } },
          reflect: (n) =>
            edits(...range(2).map((index) => ({ add: `mark-${2 * n + index}`, remove: [index] }))),
          score: ({ id, marks }) => chance(id, marks) < 0.5,
        });
        expect(["budget", "no_gain", "nothing_left_to_try"]).toContain(job.stop_reason);
        expect(job.charged).toSatisfy((charged) => charged > 0 && charged <= budget);
        expect(idsOf(job.rollouts).filter((id) => !isTrain(id))).toEqual([]);
        const asked = job.server.requests.flatMap(({ system, user }) => (system ? system + user : []));
        expect(new Set(asked).size).toBe(asked.length);
      }),
      { numRuns: 15 },
    );
  });
});
