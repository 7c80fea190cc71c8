import { createHash } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Papa from "papaparse";
import { optimize } from "teamtune";
import { describe, expect, test, vi } from "vitest";
import {
  BENCHMARKS,
  invented,
  jsonLines,
  replying,
  runBenchmark,
  serveOnHub,
  TOPOLOGIES,
} from "./support/benchmarks.ts";
import { ROOT, teamtune } from "./support/command.ts";
import { contentsOf, tempDir, tempFile } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";

const idOf = (task, text) => `${task}_${createHash("md5").update(text).digest("hex").slice(0, 10)}`;
const load = (task, taskOptions) => runBenchmark(task, () => "x", { taskOptions, concurrency: 1 });
const ids = ({ predictions }) => predictions.map(({ id }) => id);
const refusal = (message) => ({ name: "SetupError", message: expect.stringMatching(message) });

describe.each(Object.keys(BENCHMARKS))("%s", (task) => {
  const records = invented(task, 8);

  test.each(TOPOLOGIES)("a %s team that echoes the gold scores 1, and a wrong one 0", async (topology) => {
    const options = { topology, limit: 3, taskOptions: { data: jsonLines(records) } };
    const right = await runBenchmark(task, replying(task, records, "right"), options);
    expect(right.result).toMatchObject({ n: 3, mean: 1, failed: 0 });
    const wrong = await runBenchmark(task, replying(task, records, "wrong"), options);
    expect(wrong.result).toMatchObject({ n: 3, mean: 0, failed: 0 });
    expect(wrong.predictions.map(({ answer }) => answer)).not.toContain(null);
  });

  test("the Hub's file gives the same rows as a copy, at the pinned commit, and then needs no network", async () => {
    const hub = await serveOnHub(task, records);
    const seen = ({ predictions, requests }) =>
      predictions.map(({ id, gold }, n) => [id, gold, requests[n].user]);
    const copy = seen(await load(task, { data: jsonLines(records) }));
    expect(hub.requests).toEqual([]);
    const fromHub = await load(task);
    expect(seen(fromHub)).toEqual(copy);
    const [repo, commit] = BENCHMARKS[task].hub;
    expect(fromHub.notices).toBe(`Read 8 rows from hf:${repo}@${commit}.`);
    vi.stubEnv("HF_HUB_OFFLINE", "1");
    expect(seen(await load(task))).toEqual(copy);
  });

  test("check echoes every gold answer", async () => {
    const server = await startModelServer(() => "x");
    const flags = { task, data: jsonLines(records), model: "simulated", baseUrl: server.url };
    const { code, stdout } = await teamtune("check", { ...flags, ...BENCHMARKS[task].options });
    expect(stdout).toMatch(/8 gold answers score 1/);
    expect(code).toBe(0);
  });
});

test("a gated set says how to get access, and opens with a token", async () => {
  const hub = await serveOnHub("gpqa", invented("gpqa", 1));
  hub.intercept = (request, response) =>
    hub.requests.includes(request) &&
    request.url.includes("/resolve/") &&
    !request.headers.authorization &&
    response.writeHead(401, { "x-error-code": "GatedRepo" }).end();
  await expect(load("gpqa")).rejects.toMatchObject(
    refusal(/is gated. Accept its terms.*HF_TOKEN.*datasets\/Idavidrein\/gpqa.*--data/),
  );
  vi.stubEnv("HF_TOKEN", "hf_dummy");
  expect(ids(await load("gpqa"))).toHaveLength(1);
});

test("gpqa's ids and option order are those that Python gives", async () => {
  const data = jsonLines(invented("gpqa", 6));
  const orders = async (shuffleSeed) =>
    (await load("gpqa", { data, shuffleSeed })).requests.map(({ user }) =>
      user.match(/(?<=^[A-D]\) )./gm).join(""),
    );
  // From random.Random(f"{seed}|{id}").shuffle in Python 3.11; q is the right option.
  expect(await orders(undefined)).toEqual(["jtqm", "jqtm", "mqjt", "jmtq", "jmqt", "qtjm"]);
  expect(await orders(7)).toEqual(["jmqt", "tqjm", "mqtj", "mtjq", "mqjt", "mtjq"]);
  const { requests, predictions } = await load("gpqa", { data });
  expect(requests[0].user).toMatch(
    /^Invented question 0: which mineral\?\n\nA\) \w+\nB\) \w+\nC\) \w+\nD\) \w+$/,
  );
  expect(predictions[0].id).toBe(idOf("gpqa", "Invented question 0: which mineral?"));
});

test("an id hashes the text as Python trims it, with a CSV cell's own line ends", async () => {
  const questions = ["one\r\ntwo\nthree\rfour", "\x85\x1c padded\x1f\n", "marked\ufeff", "last\r\nrow"];
  const csv = Papa.unparse(questions.map((Question) => ({ ...BENCHMARKS.gpqa.record(0), Question })));
  const data = tempFile(
    "rows.csv",
    `A title\n\n${csv.replace("\r\nUnused?,marked", "\r\n\r\nUnused?,marked")}`,
  );
  expect(ids(await load("gpqa", { data }))).toEqual(
    questions.with(1, "padded").map((text) => idOf("gpqa", text)),
  );
});

test("math keeps Precalculus at Level 5 unless asked for more, and counts what it leaves out", async () => {
  const changes = [
    {},
    { level: "4.0", type: "PRE-CALCULUS." },
    { type: "Counting & Probability" },
    { solution: "It is \\boxed 5." },
    { problem: " " },
    { problem: "Invented question 0: find $x$." },
  ];
  const data = jsonLines(changes.map((change, n) => ({ ...BENCHMARKS.math.record(n), ...change })));
  const golds = async (options) =>
    (await load("math", { data, ...options })).predictions.map(({ gold }) => gold[6]).join("");
  expect(await golds({})).toBe("0");
  expect(await golds({ level: 4 })).toBe("1");
  expect(await golds({ level: "4, Level 5" })).toBe("01");
  expect(await golds({ subject: "counting_and_probability" })).toBe("2");
  expect(await golds({ subject: "all", level: "ALL" })).toBe("012");
  expect((await load("math", { data })).notices).toBe(
    "--subject Precalculus and --level 5 keep 4 of 6 problems.\nLeft out 2 rows with no question or no answer.\nLeft out 1 repeated row.",
  );
  await expect(golds({ subject: "Algebra" })).rejects.toMatchObject(
    refusal(/no.* "Algebra".*--subject to one of: all, Counting & Probability, Precalculus/i),
  );
});

test("--data takes a folder, other spellings of a table, and HotpotQA's own layout", async () => {
  const folder = dirname(jsonLines(invented("math", 2), "train.jsonl"));
  expect(ids(await load("math", { data: folder }))).toHaveLength(2);
  const typed = tempFile(
    "rows.csv",
    "Pears\r\nAnswer ; QUESTION\r\n4;2+2?\r\n;\r\nAnswer;QUESTION\r\n6;3+3?",
  );
  expect((await load("gsm8k", { data: typed })).predictions).toMatchObject([
    { id: "gsm8k_1", gold: "4" },
    { id: "gsm8k_2", gold: "6" },
  ]);
  const own = [{ _id: "5a8b", question: "Who?", answer: "Zoë", context: [["Zoë", ["Zoë is."]]] }];
  expect(ids(await load("hotpotqa", { data: tempFile("dev.json", JSON.stringify(own)) }))).toEqual(["5a8b"]);
});

test.each([
  ["gsm8k", "rows.txt", "x", /neither a folder nor a table/],
  ["gsm8k", "rows.jsonl", "", /has no row with both/],
  ["gsm8k", "rows.csv", "question,answer\nHow many?,several", /"several" is not one number/],
  ["math", "rows.csv", "problem,answer\na,b", /has no column "solution"/],
  ["math", "rows.csv", "problem,solution\na,\\boxed{1}", /--subject to one of: all\./],
  ["hotpotqa", "rows.csv", "question,answer\nWho?,Zoë", /"Who\?" has no paragraphs/],
])("%s refuses %s holding %j before any call", async (task, name, content, message) => {
  await expect(load(task, { data: tempFile(name, content) })).rejects.toMatchObject(refusal(message));
});

test("a job on hotpotqa shows the reflection model the miss, and stores no paragraphs or path", async () => {
  const server = await startModelServer(({ system }) =>
    system ? "Answer: the port of Atlantis" : "```\nTry again.\n```",
  );
  const records = invented("hotpotqa", 8);
  const data = jsonLines(records);
  const options = { task: "hotpotqa", model: "simulated", baseUrl: server.url, budget: 12, out: tempDir() };
  await optimize({ ...options, taskOptions: { data, wikipedia: "offline" } });
  const reflection = server.requests.find(({ system }) => !system).user;
  expect(reflection).toMatch(/compared as "port of atlantis" and "port \d", with an F1 of 0\.4\./);
  const stored = reflection + Object.values(contentsOf(options.out)).join();
  for (const text of ["It prints maps", data]) expect(stored).not.toContain(text);

  for (const { context } of records) context.sentences[0].pop();
  const edited = optimize({ ...options, taskOptions: { data: jsonLines(records), wikipedia: "offline" } });
  await expect(edited).rejects.toMatchObject(refusal(/holds another job/));
});

test("a copy of the gsm8k folder runs with only teamtune and zod imported", async () => {
  const folder = join(tempDir(), "my-sums");
  cpSync(join(ROOT, "src/tasks/benchmarks/gsm8k"), folder, { recursive: true });
  const source = readFileSync(join(folder, "task.ts"), "utf8").replace(
    /from "\.\.\/[^"]+"/g,
    'from "teamtune"',
  );
  writeFileSync(join(folder, "task.ts"), source);
  expect([...new Set(source.match(/(?<=from ")[^"]+/g))].sort()).toEqual(["teamtune", "zod"]);

  const records = invented("gsm8k", 3);
  await serveOnHub("gsm8k", records);
  const server = await startModelServer(replying("gsm8k", records, "right"));
  const flags = { task: folder, topology: "sequential", model: "simulated", baseUrl: server.url };
  expect((await teamtune("run", { ...flags, out: tempDir() })).result).toMatchObject({ n: 3, mean: 1 });
  const { result } = await teamtune("run", { ...flags, data: jsonLines(records.slice(1)), out: tempDir() });
  expect(result).toMatchObject({ n: 2, mean: 1 });
});

test("the task in the guide is the built-in one, with its imports from teamtune", () => {
  const guide = readFileSync(join(ROOT, "docs/add-a-task.md"), "utf8");
  const fromHub = (source) => source.slice(source.indexOf("const HUB"));
  expect(fromHub(/```ts\n(.*?)```/s.exec(guide)[1])).toBe(
    fromHub(readFileSync(join(ROOT, "src/tasks/benchmarks/gsm8k/task.ts"), "utf8")),
  );
});
