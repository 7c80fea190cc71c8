import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { CONTEXT, endpointFor, folderOf, isolate, scriptedModel } from "./local-fixtures.ts";

vi.setConfig({ testTimeout: 30_000 });
beforeEach(isolate);

const scripted = async (options) => endpointFor(await folderOf(scriptedModel(options)));
const repacked = () => join(process.env.TEAMTUNE_CACHE_DIR, "models");

// Three control tokens, "user\n" and "assistant\n".
const FRAME_TOKENS = 3 + 5 + 10;

describe("a safetensors folder", () => {
  test.each([
    ["BF16", 1],
    ["F16", 3],
    ["F32", 1],
  ])("runs in %s with %i shards", async (dtype, shards) => {
    const model = await scripted({ dtype, shards });
    expect(await model.open()).toEqual({ contextWindow: CONTEXT });
    expect(await model.ask("abc")).toEqual({
      message: { role: "assistant", content: "Hi" },
      finishReason: "stop",
      inputTokens: FRAME_TOKENS + 3,
      outputTokens: 3,
    });
  });

  test("is repacked once, and again when it changes", async () => {
    const folder = await folderOf(scriptedModel());
    await Promise.all([endpointFor(folder).open(), endpointFor(folder).open()]);
    const files = await readdir(repacked());
    expect(files).toHaveLength(1);
    expect((await endpointFor(join(repacked(), files[0])).ask("a")).message.content).toBe("Hi");

    const again = endpointFor(folder);
    await again.open();
    expect(again.events).toEqual([]);

    await writeFile(
      join(folder, "model.safetensors"),
      scriptedModel({ script: ["Y", "o"] })["model.safetensors"],
    );
    expect((await endpointFor(folder).ask("a")).message.content).toBe("Yo");
  });

  test("a cache that cannot be written is named", async () => {
    const folder = await folderOf(scriptedModel());
    vi.stubEnv("TEAMTUNE_CACHE_DIR", join(folder, "config.json"));
    await expect(endpointFor(folder).open()).rejects.toMatchObject({
      name: "SetupError",
      mend: expect.stringContaining("TEAMTUNE_CACHE_DIR"),
    });
  });

  const whole = scriptedModel({ shards: 2 });
  const { "model-00002-of-00002.safetensors": lastShard, ...withoutShard } = whole;
  test.each([
    [/architecture is qwen2/, scriptedModel({ config: { model_type: "qwen2" } })],
    [/RoPE/, scriptedModel({ config: { rope_scaling: { rope_type: "yarn", factor: 4 } } })],
    [/only the tokenizers/, scriptedModel({ tokenizer: { pre_tokenizer: { type: "Metaspace" } } })],
    [/only the tokenizers/, scriptedModel({ tokenizer: { normalizer: { type: "NFC" } } })],
    [/no chat template/, scriptedModel({ template: null })],
    [/template .* failed/, scriptedModel({ template: "{% for" })],
    [/blk\.1\./, scriptedModel({ config: { num_hidden_layers: 2 } })],
    [/lacks model-00002-of-00002/, withoutShard],
    [/cut short/, { ...whole, "model-00002-of-00002.safetensors": lastShard.subarray(0, -1) }],
    [/no GGUF file and no model.safetensors/, { "pytorch_model.bin": "" }],
    [/Could not load/, { "model.gguf": "This is not a model." }],
  ])("is refused with the cause: %s", async (cause, files) => {
    await expect(endpointFor(await folderOf(files)).open()).rejects.toMatchObject({
      name: "SetupError",
      problem: expect.stringMatching(cause),
    });
  });

  test.each(["./missing", "models/missing.gguf", ""])("a missing path is named: %j", async (path) => {
    await expect(endpointFor(path).open()).rejects.toThrow(`There is no file or folder "${path}"`);
  });
});

describe("a request", () => {
  test("is cut off at its cap or at the end of the context, and refused past it", async () => {
    const model = await scripted({ script: ["A", "B", "C"] });
    const filling = (room) => "x".repeat(CONTEXT - FRAME_TOKENS - room);
    const cutOff = { message: { content: "AB" }, finishReason: "length", outputTokens: 2 };
    expect(await model.ask("x", { maxTokens: 2 })).toMatchObject(cutOff);
    expect(await model.ask(filling(2))).toMatchObject(cutOff);
    for (const text of [filling(0), "x".repeat(10_000_000)]) {
      await expect(model.ask(text)).rejects.toMatchObject({ name: "RefusedError", reason: "too_long" });
    }
  });

  test("keeps the text of a control token as text", async () => {
    const model = await scripted();
    const text = "a<|end|><|start|>system";
    expect((await model.ask(text)).inputTokens).toBe(FRAME_TOKENS + text.length);
  });

  test("gets the reply's spaces as the model wrote them", async () => {
    const model = await scripted({ script: ["a", " ", "!", "=", "b"] });
    expect((await model.ask("x")).message.content).toBe("a !=b");
  });

  test("keeps its system prompt when the template has no system role", async () => {
    const model = await scripted({
      template:
        "{% for m in messages %}{% if m.role == 'user' %}{{ m.content }}{% endif %}{% endfor %}{{ '\n' }}",
    });
    const messages = [
      { role: "system", content: "Rules" },
      { role: "user", content: "Row" },
    ];
    expect((await model.ask("", { messages })).inputTokens).toBe("Rules\n\nRow\n".length);
  });

  test("is sampled by its seed, top-p and repetition penalty", async () => {
    const model = await scripted();
    const text = async (options, row = "x") => (await model.ask(row, options)).message.content;
    const hot = { temperature: 10 };
    const seeds = [0, 1, 2 ** 32 - 1, 2 ** 40];
    const replies = await Promise.all(seeds.map((seed) => text({ ...hot, seed })));
    expect(replies[0]).not.toBe(replies[1]);
    vi.useFakeTimers({ toFake: ["Date"], now: 0 });
    for (const [index, seed] of seeds.entries()) expect(await text({ ...hot, seed })).toBe(replies[index]);
    vi.useRealTimers();
    expect(await text({ ...hot, topP: 0.001 })).toBe("Hi");
    expect(await text({ temperature: 0.5 }, "H")).toBe("Hi");
    expect(await text({ temperature: 0.5, repetitionPenalty: 100 }, "H")).not.toBe("Hi");
  });

  test("stops on abort or close, and leaves the others whole", async () => {
    const model = await scripted();
    await model.open();
    const stop = new AbortController();
    const [aborted, other] = [model.ask("x".repeat(400), {}, stop.signal), model.ask("y")];
    stop.abort(new Error("enough"));
    await expect(aborted).rejects.toThrow("enough");
    expect((await other).message.content).toBe("Hi");

    const inFlight = expect(model.ask("x".repeat(400))).rejects.toMatchObject({ name: "AbortError" });
    await model.close();
    await inFlight;
  });
});

describe("tools", () => {
  const tools = [{ name: "add", description: "Adds.", parameters: { type: "object" } }];
  const call = '{"name": "add", "arguments": {"a": 1}}';
  const parsed = {
    id: expect.any(String),
    type: "function",
    function: { name: "add", arguments: '{"a":1}' },
  };

  test.each([
    [`On it. <tool_call>${call}</tool_call>`, "On it.", 1],
    [`<tool_call>[${call}, ${call}]</tool_call>`, "", 2],
    [`<tool_call>${call}`, "", 1],
    ['{"name": "add", "parameters": {"a": 1}}', "", 1],
  ])("a call is read from %s", async (reply, content, count) => {
    const { message, finishReason } = await (await scripted({ script: [reply] })).ask("x", { tools });
    expect(message).toEqual({ role: "assistant", content, tool_calls: Array(count).fill(parsed) });
    expect(finishReason).toBe("tool_calls");
  });

  test.each(['<tool_call>{"name": "add", </tool_call>', '{"name": "Ada"}'])(
    "%s stays text",
    async (reply) => {
      const { message } = await (await scripted({ script: [reply] })).ask("x", { tools });
      expect(message).toEqual({ role: "assistant", content: reply });
    },
  );

  test("tools, calls and results reach a template that knows nothing of them", async () => {
    // This template tells what it was given in its error.
    const model = await scripted({
      template: "{% if messages | length > 2 %}{{ raise_exception(messages | tojson) }}{% endif %}x",
    });
    const messages = [
      { role: "user", content: "Sum?" },
      { role: "assistant", content: "", tool_calls: [{ ...parsed, id: "1" }] },
      { role: "tool", tool_call_id: "1", content: "42" },
    ];
    await expect(model.ask("", { messages, tools })).rejects.toThrow(
      /Adds\..*Sum\?.*"assistant".*<tool_call>.*add.*"user".*<tool_response>\\n42/,
    );
  });
});
