import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { configJsonSchema } from "../src/cli/config.ts";
import { ROOT, teamtune } from "./support/command.ts";
import { contentsOf, readJson, tempDir, tempFile } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";
import { world } from "./support/world.ts";

test("init writes a task that checks and runs, and never overwrites", async () => {
  const server = await startModelServer(() => "Answer: bug");
  const [cwd, model] = [tempDir(), { model: "simulated", baseUrl: server.url }];
  expect((await teamtune("init", {}, { cwd })).code).toBe(0);
  const written = contentsOf(cwd);
  expect(written["teamtune.yaml"]).toContain("$schema=teamtune.schema.json");

  expect((await teamtune("check", model, { cwd, terminal: true })).stdout).toMatch(
    /ok +rows: 140 rows.*ok +splits: 52 train.*ok +gold: 140 gold answers score 1.*ok +simulated: listed/s,
  );
  expect(server.requests).toEqual([]);
  expect(await teamtune("init", {}, { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/already there/),
  });
  expect(contentsOf(cwd)).toEqual(written);

  expect((await teamtune("run", model, { cwd })).result).toMatchObject({ n: 140, mean: 0.2 });
  const otherMethod = await teamtune(
    "optimize",
    { ...model, method: "identity", prompt: "Route it." },
    { cwd },
  );
  expect(otherMethod.result).toMatchObject({ charged: 0, budget: 140, prompts: { solver: "Route it." } });
});

describe("check", () => {
  test("names a gold answer that its own scorer fails", async () => {
    const task = tempFile(
      "task.mjs",
      `export default {
        load: () => [{ id: "a", input: "1", gold: "x" }, { id: "b", input: "2", gold: "Y" }],
        score: (answer, { gold }) => ({ score: Number(answer.toLowerCase() === gold), feedback: "No match" }),
      };`,
    );
    expect(await teamtune("check", { task })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/row "b", "Answer: Y", scores 0 \(No match\)/),
    });
  });

  test("names a model that the endpoint does not list, and an endpoint that is down", async () => {
    const { server, options } = await world(16);
    expect(await teamtune("check", { ...options, reflectionModel: "wirter" })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/does not list the model "wirter".*simulated, writer/),
    });
    expect(server.requests).toEqual([]);
    const down = await startModelServer(() => "");
    down.close();
    expect((await teamtune("check", { ...options, baseUrl: `${server.url},${down.url}` })).code).toBe(3);
  });

  test("names a key that is refused", async () => {
    const locked = createServer((_, response) => response.writeHead(401).end());
    await once(locked.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => locked.close());
    const { options } = await world(16);
    expect(
      await teamtune("check", { ...options, baseUrl: `http://127.0.0.1:${locked.address().port}/v1` }),
    ).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/refused the key.*OPENAI_API_KEY/),
    });
  });

  test("says what it could not try", async () => {
    const { server, options } = await world(3);
    const { result } = await teamtune("check", { ...options, scorer: "judge", rubric: "Is it right?" });
    expect(result.findings.map(({ subject, confirmed }) => [subject, confirmed])).toEqual([
      ["rows", true],
      ["splits", false],
      ["gold", false],
      ["simulated", true],
    ]);
    expect(server.requests).toEqual([]);
  });
});

describe("a config", () => {
  test("gives any flag, with paths from its own folder, and a flag wins over it", async () => {
    const { server, options } = await world(16);
    const config = join(dirname(options.task), "job.yaml");
    const lines = [
      "task: world.csv",
      "model: simulated",
      `base_url: ["${server.url}"]`,
      "splits: 6/4/6",
      "maxTokens: 7",
      "out: kept",
    ];
    writeFileSync(
      config,
      [...lines, "no-cache: true", "only: [1, 2]", "budget: 9", "set: { patience: 7 }", "seed:"].join("\r\n"),
    );

    expect((await teamtune("run", { config, out: tempDir() })).result.n).toBe(2);
    const { result } = await teamtune("optimize", { config, budget: 5, set: "feedback=false" });
    expect(result.out).toBe(join(dirname(config), "kept"));
    expect(readJson(result.out, "job.json").identity).toMatchObject({
      budget: 5,
      settings: { patience: 7, feedback: false },
    });
    expect(server.requests[0].max_tokens).toBe(7);
    expect(existsSync(join(process.env.TEAMTUNE_CACHE_DIR, "replies.sqlite"))).toBe(false);
  });

  test("gives a task's own flags too", async () => {
    const config = tempFile(
      "job.yaml",
      `task: ${join(ROOT, "examples/own-task/task.ts")}\norders: 3\ndry-run: true`,
    );
    expect((await teamtune("run", { config })).result.rows).toEqual({ all: 3 });
  });

  test.each([
    ["task: a.csv\nbudgte: 5", /job.yaml has the unknown key "budgte". Did you mean budget\?/],
    ["task: a.csv\nbudget: lots", /job.yaml: budget cannot be "lots"/],
    ["task: a.csv\ntask: b.csv", /job.yaml is not valid YAML: .*line 2/],
    ["- task", /lines of key: value/],
  ])("that is wrong is refused with the place: %j", async (content, message) => {
    const { code, stderr } = await teamtune("optimize", { config: tempFile("job.yaml", content) });
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });

  test("has a JSON Schema that is up to date (`vitest -u` writes it)", async () => {
    const schema = configJsonSchema();
    expect(schema.properties).toMatchObject({ task: { type: "string" }, "max-cost": { type: "number" } });
    await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../teamtune.schema.json");
  });
});
