import { aggregate, sweep } from "teamtune";
import { expect, test } from "vitest";
import { tempDir } from "../support/files.ts";
import { madeUpModel, writeMadeUpRows } from "../support/made-up-table.js";
import { startModelServer } from "../support/model-server.ts";

// bench/published-table.js runs a whole table.
test("a part of a published table runs on made-up rows, through to its groups", async () => {
  const server = await startModelServer(await madeUpModel());
  const options = {
    ...{ preset: "paper", table: 6, topology: "single", method: "gepa", budget: 12, splits: "4/3/6" },
    ...{ model: "simulated", baseUrl: server.url, out: tempDir() },
    taskOptions: { data: writeMadeUpRows(tempDir(), 13), wikipedia: "offline", sandbox: "bubblewrap" },
  };
  expect(await sweep(options)).toMatchObject({ status: "completed", configurations: 3, jobs: 9 });

  await expect(aggregate(options.out)).rejects.toThrow("--include-nonconformant");
  const { cells } = await aggregate(options.out, { includeNonconformant: true });
  expect(cells).toMatchObject(
    ["bfcl", "hotpotqa", "lcb"].map((task) => ({
      cell: { task, framework: "langgraph" },
      status: "complete",
      seeds_present: [0, 1, 2],
    })),
  );
  for (const { macro_baseline } of cells) expect(macro_baseline).toBeGreaterThan(0);
});
