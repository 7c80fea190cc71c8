import { readFileSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { fixture, read, refusal, split } from "./data-support.ts";
import { isolateHub, sha1, startDataHub } from "./support/data-hub.ts";

const shard = (name) => readFileSync(fixture(`hub-${name}.parquet`));
const csv = (...texts) => ["text,label", ...texts.map((text) => `${text},1`)].join("\n");
const card = (yaml) => `---\n${yaml}\n---\n# A card`;
const inputs = ({ rows }) => rows.map(([, input]) => input);

const startHub = (branches, sizes) => startDataHub("acme/reviews", branches, sizes);

const SET = "hf:acme/reviews";
const REVIEWS = {
  "data/train-00001-of-00002.parquet": shard("train-1"),
  "data/train-00000-of-00002.parquet": shard("train-0"),
  "data/validation-00000-of-00001.parquet": shard("validation"),
  "data/test-00000-of-00001.parquet": shard("test"),
};

beforeEach(isolateHub);

test("a split is read from every shard, with its class names, and its commit is told", async () => {
  const hub = await startHub({ main: REVIEWS });
  const { rows, notices } = await read(SET, { hubSplit: "train", offset: 199, limit: 2 });
  expect(rows).toEqual([
    ["train-200", "train 199", "positive"],
    ["train-201", "train 200", "negative"],
  ]);
  expect(notices).toBe(`Read train (210 rows) from ${SET}:default@${sha1("main")}.`);
  expect(hub.requests.filter(({ url }) => /test|validation/.test(url))).toEqual([]);
});

test("a set's own splits are kept, and a large one is sampled", async () => {
  await startHub({ main: REVIEWS });
  const { ids, notices } = await split(SET);
  expect(ids.map((split) => [...new Set(split.map((id) => id.split("-")[0])), split.length])).toEqual([
    ["train", 150],
    ["validation", 6],
    ["test", 4],
  ]);
  expect(notices).toMatch(/train split is a sample of 150 from 210 rows/);
  expect((await split(SET, { splits: "200/2/2" })).ids.map(({ length }) => length)).toEqual([200, 2, 2]);
});

test("where the test split has no labels, the validation split is held out", async () => {
  await startHub({ main: { ...REVIEWS, "data/test-00000-of-00001.parquet": shard("unlabelled") } });
  const { ids, notices } = await split(SET);
  expect(ids.map((split) => [...new Set(split.map((id) => id.split("-")[0]))])).toEqual([
    ["train"],
    ["train"],
    ["validation"],
  ]);
  expect(notices).toMatch(/Left out 4 rows of test.*validation \(6 rows, as test\)/s);
  expect(await refusal(SET, { hubSplit: "test" })).toMatch(
    /No row .* in test has both an input and an answer/,
  );
});

test("a cached set needs no network, and stays at its commit", async () => {
  const hub = await startHub({ main: { "a.csv": csv("new") }, v1: { "a.csv": csv("old") } });
  expect(inputs(await read(SET))).toEqual(["new"]);
  expect(inputs(await read(`${SET}@v1`))).toEqual(["old"]);
  hub.requests.length = 0;
  hub.branches = {};
  expect(inputs(await read(SET))).toEqual(["new"]);
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  expect(inputs(await read(SET, { hubRevision: sha1("v1") }))).toEqual(["old"]);
  expect(await refusal(`${SET}@v2`)).toMatch(/HF_HUB_OFFLINE/);
  expect(hub.requests).toEqual([]);
});

test("a set that is cached in part is never taken for the whole", async () => {
  const hub = await startHub({ main: REVIEWS });
  hub.intercept = ({ url }, response) => url.includes("train-00001") && response.writeHead(503).end();
  await expect(read(SET)).rejects.toMatchObject({ name: "PausedError" });
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  expect(await refusal(SET)).toMatch(/not in the cache/);
});

const WITH_CONFIGS = {
  "README.md": card(`
configs:
- config_name: en
  data_files:
  - split: test
    path: [en (1)/b*.csv, en (1)/a.csv]
  - split: extra
    path: x.csv
- config_name: fr
  data_files: x.csv
- config_name: de
  data_dir: de
dataset_info:
- config_name: fr
  features:
  - name: label
    dtype:
      class_label:
        names:
          '0': non
          '1': oui`),
  "en (1)/a.csv": csv("a"),
  "en (1)/b1.csv": csv("b"),
  "x.csv": csv("x"),
  "de/my_dev.jsonl": '{"text":"d","label":1}',
};

test("the card says which files make a config, and what its labels are called", async () => {
  await startHub({ main: WITH_CONFIGS });
  expect(inputs(await read(`${SET}:en`, { hubSplit: "Test" }))).toEqual(["b", "a"]);
  expect((await read(SET, { hubConfig: "fr" })).rows).toEqual([["train-1", "x", "oui"]]);
  expect((await read(`${SET}:de@main`)).rows).toEqual([["validation-1", "d", "1"]]);
});

test.each([
  ["0,1", ["1", "2"]],
  ["1,2", ["1", "2"]],
])("labels %s of classes that are called 1 and 2 are read as %j", async (labels, golds) => {
  await startHub({
    main: {
      "README.md": card("dataset_info: {features: [{name: label, dtype: {class_label: {names: [1, 2]}}}]}"),
      "a.csv": `text,label\na,${labels.replace(",", "\nb,")}`,
    },
  });
  expect((await read(SET)).golds).toEqual(golds);
});

test.each([
  [SET, {}, /several configs.*--hub-config to one of: en, fr, de/],
  [`${SET}:es`, {}, /no config "es".*en, fr, de/],
  [`${SET}:en`, {}, /no plain train and test splits.*--hub-split to one of: test, extra/],
  [`${SET}:en`, { hubSplit: "train" }, /no split "train".*test, extra/],
  [`${SET}:en`, { hubConfig: "fr" }, /--hub-config disagrees/],
  [`${SET}@v9`, {}, /no revision "v9"/],
  [`${SET}@../../x`, {}, /no revision/],
  ["hf:acme/typo", {}, /no data set acme\/typo/],
  ["hf:acme/reviews/en", {}, /does not name a Hub data set/],
])("%s with %j is refused with the choices", async (task, options, message) => {
  await startHub({ main: WITH_CONFIGS });
  expect(await refusal(task, options)).toMatch(message);
});

test("a set that a script makes is read from the Hub's Parquet copy, which can be pinned", async () => {
  const main = { "reviews.py": "raise", "raw.csv": csv("unprocessed") };
  const hub = await startHub({ main });
  expect(await refusal(SET)).toMatch(/no table that can be read/);

  const copy = {
    "plain/test/0000.parquet": shard("test"),
    "plain/partial-train/0000.parquet": shard("train-1"),
  };
  hub.branches = { main, "refs/convert/parquet": copy };
  expect(await refusal(SET)).toMatch(/partial-train, test/);
  const { rows, notices } = await read(SET, { hubSplit: "test" });
  expect(rows).toHaveLength(4);
  expect((await read(/hf:\S+\w/.exec(notices)[0], { hubSplit: "test" })).rows).toEqual(rows);
});

test("a set past the limit is refused before its download", async () => {
  const hub = await startHub({ main: { "train.csv": csv("a"), "test.csv": csv("b") } }, { "train.csv": 6e9 });
  expect(await refusal(SET)).toMatch(/limit of 5 GB.*--hub-split/);
  expect(hub.requests.filter(({ url }) => url.includes("/resolve/"))).toEqual([]);
});

test("the token goes to the Hub alone", async () => {
  vi.stubEnv("HF_TOKEN", "hf_secret");
  const hub = await startHub({ main: REVIEWS });
  await read(SET, { limit: 1 });
  const tokens = (requests) => [...new Set(requests.map(({ headers }) => headers.authorization))];
  expect(tokens(hub.requests)).toEqual(["Bearer hf_secret"]);
  expect(tokens(hub.elsewhere)).toEqual([undefined]);
  expect(hub.elsewhere.map(({ url }) => url).join()).toMatch(/tree.*resolve/);
});

test("the wait that a 429 asks for is kept, unless it is too long", async () => {
  const hub = await startHub({ main: { "a.csv": csv("a") } });
  const limitFor = (seconds) => {
    const reset = Date.now() + 1000 * seconds;
    hub.intercept = (_, response) =>
      Date.now() < reset && response.writeHead(429, { ratelimit: `"api";r=0;t=${seconds}` }).end();
  };
  limitFor(3600);
  await expect(read(SET)).rejects.toMatchObject({ name: "PausedError" });

  hub.requests.length = 0;
  limitFor(2);
  expect((await read(SET)).notices).toMatch(/asks for a wait of 2 s/);
  expect(hub.requests.filter(({ url }) => url.includes("/revision/"))).toHaveLength(2);
});

test("a mirror that names a commit which it no longer holds is read at the commit of its files", async () => {
  const hub = await startHub({ main: { "a.csv": csv("a") } });
  const stale = ({ url }, response) =>
    url.includes("/revision/") && response.end(JSON.stringify({ sha: sha1("gone") }));
  hub.intercept = stale;
  await expect(read(SET)).rejects.toThrow(/no revision "main"/);

  hub.intercept = (request, response) =>
    stale(request, response) ||
    (request.method === "HEAD" &&
      request.url.endsWith("/resolve/main/README.md") &&
      response.writeHead(200, { "x-repo-commit": sha1("main") }).end());
  const table = await read(SET);
  expect(inputs(table)).toEqual(["a"]);
  expect(table.notices).toContain(sha1("main"));
});
