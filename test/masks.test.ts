import { defineOptimizer, optimize } from "teamtune";
import { expect, test } from "vitest";
import { cells, scriptedTeam } from "./support/golden.ts";
import { inOrderOn, startModelServer } from "./support/model-server.ts";
import { roleIn, sums, toolsIn } from "./support/sums.ts";

/** Runs a search to its end, and gives what it returned and the requests that it made. */
async function searched(search, options, script = () => "Answer: 42") {
  const server = await startModelServer(script);
  let found;
  const method = defineOptimizer({
    name: "masks",
    async search(given) {
      found = await search(given);
    },
  });
  const all = {
    task: sums({}, 8),
    method,
    ...inOrderOn(server),
    ...options,
  };
  await optimize({ ...all, phase: "optimize" });
  return { found, requests: server.requests, all };
}

const oneRow =
  (mask) =>
  async ({ seed, train, run }) =>
    (await run(seed, train.slice(0, 1), { mask }))[0];

test("sequential: a masked stage makes no call, and the contract moves to the last active one", async () => {
  const { found, requests } = await searched(oneRow(["solver", "verifier"]), { topology: "sequential" });
  expect(requests.map(roleIn)).toEqual(["analyzer", "critic"]);
  expect(requests.map(({ system }) => system.includes("PROTECTED"))).toEqual([false, true]);
  expect(requests[1].user).toMatch(/PRIOR STAGE: solver ---\n$/);
  expect(found.score).toBe(1);
  expect(found.metadata.runtime_metadata.execution_control).toEqual({
    masked: ["solver", "verifier"],
    tools_of_those_that_ran: { analyzer: [], critic: [] },
    allow_zero_model_calls: false,
  });
});

test("centralized: a masked worker is not offered, and calling it is an error for the manager", async () => {
  const script = ({ messages }) =>
    messages.length === 2
      ? { toolCalls: [["delegate_to_solver_worker", { instructions: "Add." }]] }
      : "Answer: 42\nTERMINATE";
  const { found, requests } = await searched(oneRow(["solver_worker"]), { topology: "centralized" }, script);
  expect(requests.map(roleIn)).toEqual(["manager", "manager"]);
  expect(toolsIn(requests[0])).toEqual(["delegate_to_analyzer_worker", "delegate_to_verifier_worker"]);
  expect(requests[0].system).toMatch(/Your workers \(2\).*\nAbsent.*solver_worker/);
  expect(requests[1].messages.at(-1).content).toMatch(/^Error: There is no tool/);
  expect(found.execution_control.tools_of_those_that_ran).toEqual({ manager: toolsIn(requests[0]) });
});

test("decentralized: active peers keep their numbers and seeds, and see only each other", async () => {
  const whole = await searched(oneRow([]), { topology: "decentralized" });
  const { found, requests } = await searched(oneRow(["debater_0", "debater_2"]), {
    topology: "decentralized",
  });
  expect(requests.map(({ seed }) => seed)).toEqual([1, 3, 5, 7].map((index) => whole.requests[index].seed));
  expect(requests[2].user.match(/Peer \d/g)).toEqual(["Peer 1"]);
  expect(found).toMatchObject({ winner: 1, votes: [{ members: [1, 3] }] });
  expect(whole.found.execution_control).toBeUndefined();
});

test.each(["sequential", "independent", "decentralized"])(
  "%s: with nobody, a row abstains and is charged",
  async (topology) => {
    const search = async (given) => [
      await oneRow(given.team.maskable.map(({ name }) => name))(given),
      given.budget.remaining,
    ];
    // Such an extraction would find an answer in silence.
    const task = sums({ extract: () => "42" }, 8);
    const { found, requests } = await searched(search, { topology, task, budget: 5 });
    expect(requests).toEqual([]);
    expect(found).toMatchObject([
      { score: 0, answer: null, execution_control: { allow_zero_model_calls: true } },
      4,
    ]);
  },
);

test.each(cells({ sizes: [4], formats: ["semi_structured"] }))(
  "$topology runs with every mask",
  async (cell) => {
    const search = async ({ seed, train, team, runAll }) => {
      const masks = team.maskable.reduce(
        (sets, { name }) => sets.flatMap((set) => [set, [...set, name]]),
        [[]],
      );
      const records = await runAll(masks.map((mask) => ({ bundle: seed, row: train[0], mask })));
      for (const [index, { turns }] of records.entries())
        expect(turns.filter(({ agent }) => masks[index].includes(agent))).toEqual([]);
      return new Set(records.map(({ trace_id }) => trace_id)).size / masks.length;
    };
    expect((await searched(search, cell, scriptedTeam("Answer: 42"))).found).toBe(1);
  },
);

test("a mask in a bundle's metadata works too, and never reaches the result", async () => {
  const search = async ({ seed, train, run, report }) => {
    const bundle = {
      ...seed,
      roles: { solver: "New." },
      metadata: { optimizer_control: { masked: ["solver_0"] } },
    };
    report(bundle);
    return (await run(bundle, train.slice(0, 1)))[0];
  };
  const { found, requests, all } = await searched(search, { topology: "independent" });
  expect(found.turns).toHaveLength(3);
  requests.length = 0;
  await optimize({ ...all, phase: "validate" });
  expect(requests.filter(({ system }) => system.includes("New."))).toHaveLength(2 * 4);
});

test.each([["manager"], ["nobody"]])("a mask that names %s is refused before any call", async (name) => {
  await expect(searched(oneRow([name]), { topology: "centralized" })).rejects.toThrow(
    `its mask names ${name}, which is not one of: analyzer_worker, solver_worker, verifier_worker`,
  );
});
