import { expect, test, vi } from "vitest";
import { paperSplits, readSplitsFile } from "../src/data/split-files.ts";
import { tempFile } from "./support/files.ts";
import { listen } from "./support/listen.ts";

const MANIFEST = { dataset: "math", counts: { train: 2 }, train: ["b", "a"], validation: [7], test: [0] };
const SPLITS = { train: ["b", "a"], validation: ["7"], test: ["0"] };
const context = { signal: new AbortController().signal, onProgress() {} };
const read = (content) =>
  readSplitsFile(tempFile("splits.json", typeof content === "string" ? content : JSON.stringify(content)));

async function startMirror(...replies) {
  const paths = [];
  const origin = await listen(({ url, socket }, response) => {
    paths.push(url);
    const [status, body] = replies.shift();
    if (status === "reset") socket.destroy();
    else response.writeHead(status).end(body);
  });
  vi.stubEnv("TEAMTUNE_GITHUB_RAW_URL", `${origin}/raw/`);
  return paths;
}

test("a splits file keeps its order, and its ids may be numbers", async () => {
  expect(await read(MANIFEST)).toEqual(SPLITS);
  expect(await read('\ufeff{"Train": [" b", "a"],\r\n"dev": ["7"], "TEST": ["0"]}')).toEqual(SPLITS);
});

test.each([
  ["{", /is not valid JSON/],
  [["a"], /lists no train ids/],
  [{ ...SPLITS, test: [] }, /lists no test ids/],
  [{ ...SPLITS, dev: ["c"] }, /two validation lists: "validation" and "dev"/],
  [{ ...SPLITS, test: ["c", null] }, /test id 2/],
  ['{"train": [12345678901234567890]}', /train id 1/],
  [{ ...SPLITS, test: [7] }, /"7" in validation, and again in test/],
])("the splits file %j is refused", async (content, message) => {
  await expect(read(content)).rejects.toMatchObject({
    name: "SetupError",
    message: expect.stringMatching(message),
  });
});

test.each(["gpqa", "math", "hotpotqa"])(
  "%s fetches its published splits once, at the pinned commit",
  async (name) => {
    const paths = await startMirror([200, JSON.stringify(MANIFEST)]);
    const { default: task } = await import(`../src/tasks/benchmarks/${name}/task.ts`);
    expect([await task.paperSplits(context), await task.paperSplits(context)]).toEqual([SPLITS, SPLITS]);
    expect(paths).toEqual([
      `/raw/juyangbai/MAS-PromptBench/45cbc8a1f37c2e2671818cb0b9a7544e0dca1f12/benchmarks/${name}/${name}_splits.json`,
    ]);
  },
);

test("a failed fetch says that a file works offline, and is not cached", async () => {
  await startMirror(["reset"], [503], [404], [200, "<html>Log in</html>"], [200, JSON.stringify(MANIFEST)]);
  for (const name of ["PausedError", "PausedError", "SetupError", "SetupError"]) {
    await expect(paperSplits("math", context)).rejects.toMatchObject({
      name,
      message: expect.stringMatching(
        /With no network, give --splits a copy of benchmarks\/math\/math_splits\.json/,
      ),
    });
  }
  expect(await paperSplits("math", context)).toEqual(SPLITS);
});
