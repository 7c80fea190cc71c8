import { expect, test } from "vitest";
import { learningCurve } from "../src/protocol/curve.ts";
import { PAPER, sourceTables } from "../src/protocol/grid.ts";
import { logicalSeed, pairedSeed } from "../src/protocol/seeds.ts";
import { bundleDigest } from "../src/teams/bundle.ts";

// The figures here are those of the published protocol.

test("a bundle's digest covers its metadata but not the order of its roles", () => {
  const bundle = (roles, metadata = {}) => bundleDigest({ roles, demos: [], metadata });
  expect(bundle({ solver: "x" })).toBe("c480523a46a57c440fc94025cbc62ecc447c4878a3e6575e3d17336d4d8475d3");
  expect(bundle({ a: "1", b: "2" })).toBe(bundle({ b: "2", a: "1" }));
  expect(bundle({ solver: "x" }, { note: 1 })).not.toBe(bundle({ solver: "x" }));
});

test("logical and paired seeds", () => {
  const use = { phase: "optimization", iteration: 2, item: "q7", role: "solver", turn: 3 };
  expect(logicalSeed(1, "c", use)).toBe(1306745701);
  expect(pairedSeed(1, "a".repeat(64), "test", "q7")).toBe(443691519);
});

test("the learning curve never looks ahead, and is carried to the budget", () => {
  const states = [
    { charged: 0, iteration: 0, bundleSha256: "seed", score: null },
    { charged: 56, iteration: 1, bundleSha256: "child", score: 0.5 },
  ];
  const rows = learningCurve(states, 56, 70);
  expect(
    rows.map((row) => [row.rollout_grid, row.bundle_hash, row.staleness, row.post_stop_carried_forward]),
  ).toEqual([
    ...[0, 10, 20, 30, 40, 50].map((grid) => [grid, "seed", grid, false]),
    [null, "child", 0, false],
    [60, "child", 4, true],
    [70, "child", 14, true],
  ]);
});

test("the published grid has 612 configurations", () => {
  const product = (...lists) =>
    lists.reduce((rows, list) => rows.flatMap((row) => list.map((item) => [...row, item])), [[]]);
  const tables = product(
    [...PAPER.primaryMethods, ...PAPER.extraMethods],
    [...PAPER.applicationTasks, ...PAPER.otherTasks, "tickets"],
    PAPER.topologies,
    ["langgraph", "crewai", "autogen", "openai-agents", "native"],
    PAPER.formats,
    [1, 3, ...PAPER.teamSizes],
    [PAPER.qwen, PAPER.llama],
  ).map(([method, task, topology, framework, communication, team_size, task_model]) =>
    sourceTables(method, { task, topology, framework, communication, team_size, task_model }),
  );
  const size = (table) => tables.filter((found) => found.includes(table)).length;
  expect([2, 3, 4, 5, 6, 7].map(size)).toEqual([162, 162, 144, 192, 102, 108]);
  expect(tables.filter((found) => found.length > 0)).toHaveLength(612);
});
