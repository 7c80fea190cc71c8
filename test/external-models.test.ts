import { join } from "node:path";
import { json } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { redactor } from "../src/base/variables.ts";
import { sendJson } from "../src/testing/wire.ts";
import { ROOT } from "./support/command.ts";
import { GENERATES, project, RUNS_SCRIPT } from "./support/external.ts";
import { contentsOf, tempFile } from "./support/files.ts";
import { listen } from "./support/listen.ts";
import { startModelServer } from "./support/model-server.ts";

const generating = (script) => ({ adapter: RUNS_SCRIPT, script, stages: ["inference"] });
const ASKS_ONCE = generating('save("texts.json", { a: await getClient(model).generate("hi") })');
const NO_URL = { baseUrl: undefined };

test("model-hub gives a TypeScript task retries, the cache and a bill, and keeps repeated samples apart", async () => {
  const p = await project(
    {
      demo: {
        adapter: 'run_stage run_script ask.ts "$MODEL"\nemit_artifact inference texts.json',
        stages: ["inference"],
      },
    },
    ({ user, seed }) =>
      p.server.requests.length === 1 ? { status: 500 } : `${user} ${seed} ${p.server.requests.length}`,
  );
  p.write(
    "tasks/demo/ask.ts",
    `import { writeFileSync } from "node:fs";
    import { getClient } from "teamtune/model-hub";
    const client = getClient(process.argv[2], { maxTokens: 9 });
    const texts: string[] = await client.generateBatch(["same", "same"], { concurrency: 1 });
    texts.push(await client.generate("same"));
    for (const _ of [1, 2]) texts.push(await client.generate([{ role: "user", content: "own" }], { seed: 7, temperature: 0 }));
    writeFileSync("texts.json", JSON.stringify({ ...texts }));`,
  );
  const models = tempFile("models.yaml", "models: { simulated: { price: { input: 1000, output: 0 } } }");
  expect((await p.run({ models })).result).toMatchObject({
    paid: { model_calls: 5, cost_usd: 0.05 },
    failed_calls: 0,
  });
  const { rows } = await p.rows();
  expect(rows).toEqual([
    "0=same 42 2:null",
    "1=same 100042 3:null",
    "2=same 43 4:null",
    "3=own 7 5:null",
    "4=own 7 6:null",
  ]);
  expect(p.server.requests.slice(3, 5)).toMatchObject([
    { max_tokens: 9, temperature: 0.75 },
    { temperature: 0 },
  ]);

  expect((await p.run({ models, label: "two" })).result).toMatchObject({
    usage: { model_calls: 5 },
    paid: { model_calls: 0 },
  });
  expect((await p.rows({ label: "two" })).rows).toEqual(rows);
  expect((await p.run({ models, label: "three", seed: 1 })).result.paid.model_calls).toBe(3);
});

test("complete sends the bare text to /completions, and keeps the reply's spaces", async () => {
  const seen = [];
  const baseUrl = await listen(async (request, response) => {
    if (request.method === "GET") return sendJson(response, 200, { data: [{ id: "simulated" }] });
    seen.push({ path: request.url, ...(await json(request)) });
    sendJson(response, 200, {
      choices: [{ text: " a time", finish_reason: "stop" }],
      usage: { prompt_tokens: 2, completion_tokens: 2 },
    });
  });
  const p = await project({
    demo: generating('save("texts.json", { a: await getClient(model).complete("Once upon") })'),
  });
  expect((await p.run({ baseUrl: `${baseUrl}/v1` })).result.usage.total_tokens).toBe(4);
  expect(seen).toEqual([
    {
      path: "/v1/completions",
      model: "simulated",
      prompt: "Once upon",
      max_tokens: 1024,
      temperature: 0.75,
      seed: 42,
    },
  ]);
  expect((await p.rows()).rows).toEqual(["a= a time:null"]);
});

test("R5: an alias is no model's name, for the runner or for model-hub, and the message gives the right one", async () => {
  const p = await project({ demo: generating('await getClient("gpt-4.1-mini").generate("hi")') });
  const [alias, unknown, inTask, listed, forced] = await Promise.all([
    p.run({ model: "gpt-4.1-mini" }),
    p.run({ model: "Nobody", ...NO_URL }, { OPENAI_API_KEY: "sk-never-sent" }),
    p.run(),
    p.command("run", { listModels: true }),
    p.run({ model: "Qwen2.5-7B", dryRun: true }, { CREATIVITYPRISM_FORCE_ENV: "api" }),
  ]);
  expect(alias).toMatchObject({
    code: 5,
    stderr: expect.stringMatching(/canonical name is GPT4.1-mini.*Qwen2.5-7B/),
  });
  expect(unknown).toMatchObject({
    code: 5,
    stderr: expect.stringMatching(/no model "Nobody"\. Choose one of: GPT4.1-mini/),
  });
  expect(inTask.stderr).toMatch(/ModelNotFound.*canonical name is GPT4.1-mini/);
  expect(listed.result.models).toContainEqual({ name: "Qwen2.5-7B", type: "open", provider: "vllm" });
  expect(forced).toMatchObject({ code: 5, stderr: expect.stringMatching(/Qwen2.5-7B is an open model/) });
  expect(p.server.requests).toEqual([]);
});

describe("keys", () => {
  const [FILE_KEY, LAB_KEY] = ["sk-from-the-file", "lab-from-a-variable"];

  test("R11, R14: the registry places a model, and each key goes to its server and nowhere else", async () => {
    const lab = await startModelServer(() => "from the lab", { models: ["openai/gpt-oss-120b"] });
    const script = `import OpenAI from "${ROOT}node_modules/openai/index.mjs";
      const byId = await new OpenAI().chat.completions.create({ model: "hosted-id", messages: [{ role: "user", content: "hi" }] });
      save("texts.json", { a: await getClient(model).generate("hi"), b: byId.choices[0].message.content });`;
    const adapter = `env > env.txt\n${RUNS_SCRIPT}unset OPENAI_API_KEY; export_provider_keys; env | grep OPENAI_
      mkdir all; cp texts.json all; ln -s "$CREATIVITYPRISM_API_KEYS" all/keys.json; emit_artifact inference all`;
    const p = await project({ demo: { ...generating(script), adapter } }, () => "hosted");
    p.write("api_keys.json", JSON.stringify({ openai: FILE_KEY }));
    p.write(
      "registry/models.yaml",
      `models:
        gpt-oss-120b: { type: open, hf_id: openai/gpt-oss-120b, base_url: "${lab.url}", api_key_env: LAB }
        Hosted: { provider: openai_compat, base_url: "${p.server.url}", aliases: { api_call: hosted-id } }`,
    );
    const { code, stderr } = await p.run(
      { model: "gpt-oss-120b", ...NO_URL },
      { LAB: LAB_KEY, HF_TOKEN: "hf-for-the-task" },
    );
    expect(code, stderr).toBe(0);
    expect((await p.rows()).rows).toEqual(["a=from the lab:null", "b=hosted:null"]);
    const sent = ({ requests }) => requests.map(({ model, headers }) => [model, headers.authorization]);
    expect([sent(lab), sent(p.server)]).toEqual([
      [["openai/gpt-oss-120b", `Bearer ${LAB_KEY}`]],
      [["hosted-id", `Bearer ${FILE_KEY}`]],
    ]);

    expect(stderr).toContain("OPENAI_API_KEY=<key>");
    expect(p.read("tasks/demo/env.txt")).toContain("HF_TOKEN=hf-for-the-task");
    const written = JSON.stringify([
      stderr,
      p.read("tasks/demo/env.txt"),
      contentsOf(join(p.root, "outputs")),
    ]);
    expect([FILE_KEY, LAB_KEY].filter((key) => written.includes(key))).toEqual([]);
  });

  test("do not follow the variable that redirects every model", async () => {
    const p = await project({ demo: ASKS_ONCE });
    p.write("api_keys.json", JSON.stringify({ openai: FILE_KEY }));
    await p.run(
      { model: "GPT4.1-mini", ...NO_URL },
      { CREATIVITYPRISM_MODEL_BASE_URL: p.server.url, OPENAI_API_KEY: LAB_KEY },
    );
    expect(p.server.requests.map(({ model, headers }) => [model, headers.authorization])).toEqual([
      ["gpt-4.1-mini-2025-04-14", "Bearer EMPTY"],
    ]);
  });

  test("R11: a missing one is told as such, before the other model is paid for", async () => {
    const p = await project({ demo: { ...ASKS_ONCE, stages: undefined, uses_judge: true } });
    expect(await p.run({ judgeModel: "GPT4.1-mini" })).toMatchObject({
      code: 6,
      result: {
        error: expect.stringMatching(
          /no key for GPT4.1-mini: OPENAI_API_KEY is not set, and the key file .* is missing/,
        ),
      },
    });
    expect(p.server.requests).toEqual([]);
  });

  test("are taken out of a log however it is cut into pieces", () =>
    fc.assert(
      fc.property(
        fc.array(fc.constantFrom("sk-abcdefgh", "sk-ab", "s", "\n", "cdefgh")),
        fc.array(fc.nat(12)),
        (parts, cuts) => {
          const [whole, redact] = [parts.join(""), redactor(["sk-abcdefgh"])];
          let from = 0;
          const pieces = cuts.map((length) => redact(whole.slice(from, (from += length))));
          expect(pieces.join("") + redact(whole.slice(from), true)).toBe(
            whole.replaceAll("sk-abcdefgh", "<key>"),
          );
        },
      ),
    ));
});

describe("R15: a failed call", () => {
  const judging = (onFailure) => ({
    uses_judge: true,
    adapter: `if [[ $MODE != eval ]]; then ${GENERATES}fi\nrun_stage "$TEAMTUNE_NODE" main.mjs "$MODEL" "$JUDGE"\nemit_artifact eval scores.json`,
    script: `const verdicts = await getClient(judge).generateBatch(["a", "b"], { returnExceptions: true });
      const [a, b] = verdicts.map((verdict) => { if (verdict instanceof Error) { ${onFailure} } return Number(verdict === "YES"); });
      save("scores.json", { a, b });`,
  });

  test("stays distinct from a NO, whatever the task makes of it", async () => {
    const tasks = { as_no: judging(""), as_null: judging("return null"), crashes: judging("throw verdict") };
    const p = await project(tasks, ({ user }) => (user === "b" ? { status: 500 } : "NO"));
    expect((await p.runAll({ retries: 0 })).of).toMatchObject({
      as_no: {
        status: "paused",
        n: 0,
        error: expect.stringMatching(/1 model call failed, against 0 unscored rows/),
      },
      as_null: { status: "completed", n: 2, unscored: 1, failed_calls: 1 },
      crashes: { status: "failed", error: expect.stringMatching(/exit 1.*not answering/s) },
    });
    expect((await p.rows({ task: "as_no" })).rows).toEqual([]);
    expect(await p.rows({ task: "as_null" })).toEqual({
      rows: ["a=x:0", "b=y:null"],
      notices: expect.stringMatching(/1 model call failed/),
    });

    expect((await p.run({ task: "as_no", retries: 0, allowFailedCalls: true })).code).toBe(0);
    expect((await p.rows({ task: "as_no" })).rows).toEqual(["a=x:0", "b=y:0"]);

    p.server.script = () => "YES";
    expect((await p.run({ task: "crashes", evalOnly: true })).code).toBe(0);
    expect(await p.rows({ task: "crashes" })).toEqual({ rows: ["a=x:0", "b=y:1"], notices: "" });
  });

  test("in a rerun leaves the finished run in the table, as what it is", async () => {
    const p = await project({ demo: judging("throw verdict") }, () => "YES");
    expect(await p.run({ evalOnly: true })).toMatchObject({
      code: 5,
      stderr: expect.stringMatching(/holds no inference output/),
    });
    expect(p.server.requests).toEqual([]);
    await p.run();
    p.server.script = () => ({ status: 503 });
    expect((await p.run({ judgeModel: "judge", retries: 0 })).code).toBe(1);
    expect(await p.rows()).toEqual({
      rows: ["a=x:1", "b=y:1"],
      notices: expect.stringMatching(/rows are of an earlier run/),
    });
    expect(p.metadata()).toMatchObject({ judge_model: "simulated", attempt: 2, exit_code: 0 });
  });

  test("is not forgotten when its file is announced again, nor are replies that a task may take for a NO", async () => {
    const asks = (prompts) => `const texts = {};
      for (const [id, prompt] of ${JSON.stringify(prompts)}.entries()) texts[id] = await getClient(model).generate(prompt).catch(() => "failed");
      save("texts.json", texts); save("all.json", Object.fromEntries(Object.keys(texts).map((id) => [id, 0])));`;
    const adapter = `[[ $MODE == eval ]] || "$TEAMTUNE_NODE" main.mjs "$MODEL"
      emit_artifact inference texts.json; cp all.json scores.json; emit_artifact eval scores.json`;
    const failsOnce = new Set(["flaky"]);
    const p = await project(
      {
        again: { adapter, script: asks(["down"]) },
        doubtful: { adapter, script: asks(["flaky", "flaky", "long", "mute"]) },
      },
      ({ user }) => {
        if (user === "down" || failsOnce.delete(user)) return { status: 503 };
        return user === "long" ? { status: 413 } : { text: user === "mute" ? undefined : "fine" };
      },
    );
    await p.runAll({ retries: 0 });
    expect((await p.run({ evalOnly: true })).result.status).toBe("paused");
    expect(await p.rows({ task: "doubtful" })).toEqual({
      rows: ["0=failed:0", "1=fine:0", "2=failed:0", "3=null:0"],
      notices: expect.stringMatching(/3 model calls met a refusal, gave no text, or failed until/),
    });
  });

  test.each([
    ["an outage", { retries: 0 }, { status: 503 }, /not answering/],
    [
      "the cost cap",
      { maxCost: 0.5 },
      { usage: { prompt_tokens: 100, completion_tokens: 1 } },
      /could cross --max-cost/,
    ],
  ])("from %s stops a task that would swallow it for ever", async (_, flags, reply, told) => {
    const script =
      'for (let i = 0; ; i++) await getClient(model).generate("n" + i, { maxTokens: 1 }).catch(() => {})';
    const p = await project({ demo: generating(script) }, () => reply);
    const models = tempFile("models.yaml", "models: { simulated: { price: { input: 1000, output: 0 } } }");
    const { code, result } = await p.run({ ...flags, models });
    expect([code, result]).toMatchObject([3, { status: "paused", error: expect.stringMatching(told) }]);
    expect(result.paid.cost_usd).toBeLessThanOrEqual(0.5);
  });
});
