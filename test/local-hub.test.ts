import { readdir, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { COMMIT, endpointFor, folderOf, isolate, scriptedModel, startHub } from "./local-fixtures.ts";

vi.setConfig({ testTimeout: 30_000 });
beforeEach(isolate);

const cached = (...path) => join(process.env.HF_HOME, "hub", "models--acme--tiny", ...path);
const reply = async (source) => (await endpointFor(source).ask("x")).message.content;
const failure = (name, text) => ({ name, message: expect.stringMatching(text) });

test("a model is downloaded into the Hub's cache, and then starts with no request", async () => {
  const files = scriptedModel({ shards: 2 });
  const hub = await startHub({ ...files, "onnx/model.onnx": "not needed" });
  const model = endpointFor("acme/tiny");
  await model.open();

  const totalBytes = Object.entries(files)
    .filter(([name]) => name.endsWith(".safetensors"))
    .reduce((sum, [, content]) => sum + content.length, 0);
  const downloads = model.events.filter(({ kind }) => kind === "download");
  expect(downloads.length).toBeGreaterThan(2);
  expect(downloads.at(-1)).toEqual({
    kind: "download",
    name: "acme/tiny",
    doneBytes: totalBytes,
    totalBytes,
  });
  expect(await readFile(cached("refs", "main"), "utf8")).toBe(COMMIT);
  expect(await realpath(cached("snapshots", COMMIT, "config.json"))).toMatch(/blobs.[0-9a-f]{40}$/);

  hub.requests.length = 0;
  expect(await reply("acme/tiny")).toBe("Hi");
  expect(hub.requests).toEqual([]);
});

test("a model that another program cached starts while the Hub is down", async () => {
  const hub = await startHub(scriptedModel());
  await endpointFor("acme/tiny").open();
  await rm(cached(".teamtune"), { recursive: true });
  hub.stop();
  expect(await reply("acme/tiny")).toBe("Hi");
});

test("a repo of GGUF files is chosen from by quantization or by file", async () => {
  const gguf = async (script) => {
    const folder = join(process.env.TEAMTUNE_CACHE_DIR, "models");
    await rm(folder, { recursive: true, force: true });
    const model = endpointFor(await folderOf(scriptedModel({ script })));
    await model.open();
    await model.close();
    return readFile(join(folder, (await readdir(folder))[0]));
  };
  await startHub({ "tiny-F16.gguf": await gguf(["A"]), "big/tiny-BF16.gguf": await gguf(["B"]) });

  expect(await reply("acme/tiny:f16")).toBe("A");
  // Having one of them in the cache does not settle the choice.
  for (const source of ["acme/tiny", "acme/tiny:Q4_K_M"]) {
    await expect(reply(source)).rejects.toMatchObject(
      failure("SetupError", "tiny-F16.gguf, big/tiny-BF16.gguf"),
    );
  }
  expect(await reply("acme/tiny:tiny-BF16.gguf")).toBe("B");
});

test("an unsupported model is refused before its weights are downloaded", async () => {
  const hub = await startHub(scriptedModel({ config: { model_type: "qwen2" } }));
  await expect(reply("acme/tiny")).rejects.toMatchObject(failure("SetupError", "qwen2"));
  expect(hub.requests.filter(({ url }) => url.endsWith(".safetensors"))).toEqual([]);
});

test.each([
  ["is cut short", (response) => response.end("short")],
  ["loses its connection", (response) => response.write("short", () => response.destroy())],
  ["meets a rate limit", (response) => response.writeHead(429).end()],
])("a download that %s pauses, and the next try mends it", async (_, answer) => {
  const hub = await startHub(scriptedModel());
  hub.intercept = ({ url }, response) => url.endsWith(".safetensors") && (answer(response) || true);
  const model = endpointFor("acme/tiny");
  await expect(model.open()).rejects.toMatchObject(failure("PausedError", "Could not download acme/tiny"));
  expect(await readdir(cached("blobs"))).toHaveLength(3);

  hub.intercept = () => false;
  expect((await model.ask("x")).message.content).toBe("Hi");
});

test("an abort ends a download that hangs", async () => {
  const hub = await startHub(scriptedModel());
  const stop = new AbortController();
  hub.intercept = ({ url }, response) =>
    url.endsWith(".safetensors") && (response.write("start", () => stop.abort()) || true);
  await expect(endpointFor("acme/tiny").open(stop.signal)).rejects.toMatchObject({ name: "AbortError" });
  expect(await readdir(cached("blobs"))).toHaveLength(3);
});

test("an unknown repo, offline mode and a dead Hub each name their cause", async () => {
  const hub = await startHub(scriptedModel());
  await expect(reply("acme/typo")).rejects.toMatchObject(failure("SetupError", "no model acme/typo"));
  hub.stop();
  await expect(reply("acme/tiny")).rejects.toMatchObject(failure("PausedError", "HF_ENDPOINT"));
  vi.stubEnv("HF_HUB_OFFLINE", "Yes");
  await expect(reply("acme/tiny")).rejects.toMatchObject(failure("SetupError", "HF_HUB_OFFLINE"));
});

test("a gated model takes its token from the saved login or from HF_TOKEN", async () => {
  const hub = await startHub(scriptedModel());
  hub.intercept = ({ url, headers }, response) =>
    url.includes("/resolve/") &&
    headers.authorization !== "Bearer hf_right" &&
    response.writeHead(401, { "x-error-code": "GatedRepo" }).end();
  await writeFile(join(process.env.HF_HOME, "token"), "hf_saved\n");
  await expect(reply("acme/tiny")).rejects.toMatchObject(failure("SetupError", "is gated"));
  expect(hub.requests.at(-1).headers.authorization).toBe("Bearer hf_saved");

  vi.stubEnv("HF_TOKEN", "hf_right");
  expect(await reply("acme/tiny")).toBe("Hi");
});
