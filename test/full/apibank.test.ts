import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, test, vi } from "vitest";
import { apiBankFolder, called, dialogue, idsFile, LOG_IN, runApiBank, said } from "../support/apibank.ts";
import { teamtune } from "../support/command.ts";
import { contentsOf, tempDir, tempFile } from "../support/files.ts";
import { listen } from "../support/listen.ts";

const RIGHT = "[GetUserToken(username='ann', password='pw')]";
const LEVEL_1 = "lv1-lv2-samples/level-1-given-desc";
const [, LOG_IN_LINES] = Object.values(LOG_IN);

const api = (name, types, ...work) => `from apis.api import API, takes
class ${name}(API):
    description = "Invented."
    database_name = "Account"
    input_parameters = takes(${types})
    def work(self, **given):
        ${work.join("\n        ")}
`;
/** The same dialogue, once for each reply. */
const copies = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${LEVEL_1}/copy-${n}.jsonl`, text]));

test("the last call counts if Python could parse it, and each kind of failure is named", async () => {
  const replies = [
    `${RIGHT} in the form [ApiName(arg=<value>)], not [GetUserToken('ann')]`,
    `${RIGHT} or [GetUserToken(username='a' + 'nn', password='pw')]`,
    "[DeleteAccount(token='t1')]",
    "[GetUserToken(username='ann', password='UNKNOWN')]",
    "[GetUserToken(username='ann', password='pw', email='a@b.c')]",
    "[GetUserToken(username='ann')]",
    "I cannot say.",
  ];
  const data = apiBankFolder({ ...LOG_IN, ...copies(replies.length - 1, LOG_IN_LINES) });
  const { predictions } = await runApiBank(replies, { data });

  expect(predictions.map(({ score }) => score)).toEqual([1, 0, 0, 0, 0, 0, 0]);
  expect(predictions.map(({ details }) => details?.stage).join()).toBe(
    "score,parse,api_name,score,score,score,",
  );
  expect(predictions.slice(2).map(({ feedback }) => feedback)).toEqual([
    `Wrong API. The next step was a call of GetUserToken, and not of DeleteAccount.\nGiven: ${replies[2]}\nExpected: ${RIGHT}`,
    expect.stringContaining("password was 'UNKNOWN', and not 'pw'. The API objected: 'The log-in failed.'"),
    expect.stringContaining("GetUserToken has no parameter 'email'"),
    expect.stringContaining("missing 1 required positional argument: 'password'"),
    expect.stringContaining("The reply holds no answer"),
  ]);
});

test("earlier calls are replayed on fresh databases, one to a class, and values are converted", async () => {
  const order = { count: 2, price: 1.5, rush: true };
  const lines = dialogue(
    said("Order twice."),
    called("Order", order, 2),
    called("Stock", {}, 1),
    called("Order", order, 3),
  );
  const data = apiBankFolder({
    "init_database/Account.json": '{"ann": {}}',
    ...copies(2, lines),
    "apis/order.py": api(
      "Order",
      'count="int", price="float", rush="bool"',
      "self.database[len(self.database)] = given",
      "return len(self.database)",
    ),
    "apis/stock.py": api("Stock", "", "return len(self.database)"),
  });
  const asText = "[Order(count='2', price='1.5', rush='True')]";
  const { predictions } = await runApiBank(
    [
      asText,
      "[Stock()]",
      asText,
      "[Order(count='two')]",
      "[Stock()]",
      "[Order(count=2, price=1.5, rush=true)]",
    ],
    { data },
  );
  expect(predictions.map(({ score }) => score)).toEqual([1, 1, 1, 0, 1, 0]);
});

test("a missing library is never a 0, and the classes cannot reach the machine's files", async () => {
  const files = { ...copies(1, dialogue(said("Look."), called("Look", { path: "/nowhere" }, false))) };
  const look = api(
    "Look",
    'path="str"',
    "if given['path'] == 'lazy': import no_such_library",
    "return __import__('os').path.exists(given['path'])",
  );
  const data = apiBankFolder({
    ...files,
    ...copies(2, files[`${LEVEL_1}/copy-0.jsonl`]),
    "apis/look.py": look,
  });
  const { result, predictions } = await runApiBank(["[Look(path='lazy')]", `[Look(path='${data}')]`], {
    data,
  });
  expect(result).toMatchObject({ failed: 1, mean: 0 });
  expect(predictions[0]).toMatchObject({ score: null, error: expect.stringContaining("no_such_library") });
  expect(predictions[1].feedback).not.toContain("returned True");

  const broken = apiBankFolder({ ...files, "apis/look.py": `import no_such_library\n${look}` });
  await expect(runApiBank([], { data: broken })).rejects.toMatchObject({
    name: "SetupError",
    message: expect.stringMatching(/copy-0.jsonl::0 need a library .*no_such_library/),
  });
});

test("--summary counts the rows, and says why each other one is left out", async () => {
  const data = apiBankFolder({
    ...LOG_IN,
    [`${LEVEL_1}/a.jsonl`]: dialogue(said("Define."), called("Dictionary", { keyword: "a" }, "b")),
    [`${LEVEL_1}/b.jsonl`]: dialogue(said("Play."), called("PlayMusic", {}, "b")),
    [`${LEVEL_1}/c.jsonl`]: LOG_IN_LINES.replace('"token":"t1"', '"token":"t2"'),
    [`${LEVEL_1}/d.jsonl`]: dialogue(said("Sing."), called("Sing", {}, "b")),
    "apis/sing.py": "class Sing(:",
  });
  const env = { APIBANK_ROOT: data, APIBANK_LEVEL: "Level-1", APIBANK_TOOLSEARCHER_SCORER: "keyword" };
  const { result, stderr } = await teamtune("run", { task: "apibank", summary: true }, { env });

  expect(result).toMatchObject({
    n: 1,
    by: { level: { 1: 1 }, api: { GetUserToken: 1 } },
    facts: { toolsearcher_scorer: "keyword" },
    failing_gold: [],
  });
  expect(result.skipped.map(({ id, reason }) => `${id} ${reason}`)).toEqual([
    "level-1::a.jsonl::0 Its dialogue uses Dictionary.",
    "level-1::b.jsonl::0 There is no class PlayMusic in apis.",
    expect.stringMatching(/c.jsonl::0 Its own call fails.*returned {'token': 't1'}, and not {'token': 't2'}/),
    expect.stringMatching(/d.jsonl::0 The class Sing does not load \(SyntaxError/),
  ]);
  expect(stderr).toContain("Left out 4 rows");
});

test("a folder as people have it gives the same row", async () => {
  const saved = `\ufeff\r\n${LOG_IN_LINES.replace('"User"', '"user"').replaceAll("\n", "\r\n\r\n")}`;
  const checkout = tempDir();
  renameSync(
    apiBankFolder({ ...LOG_IN, [`${LEVEL_1}/log-in.jsonl`]: saved, [`${LEVEL_1}/._log-in.jsonl`]: "\0" }),
    join(checkout, "api-bank"),
  );
  vi.stubEnv("APIBANK_CURATED_PATH", idsFile("log-in.jsonl::0"));
  const { predictions, notices } = await runApiBank([RIGHT], { data: checkout });
  expect(predictions).toMatchObject([{ id: "level-1::log-in.jsonl::0", score: 1 }]);
  expect(notices).toContain("There are no dialogues of level 3.");
});

test.each([
  [() => ({ level: 4 }), /--level cannot be "4". Give all, 1, 2 or 3/],
  [() => ({ level: "l2" }), /No row of API-Bank can be scored at --level 2/],
  [() => ({ toolsearcherScorer: "fuzzy" }), /Give official, keyword or upstream/],
  [() => ({ data: tempDir() }), /is no folder with API-Bank's files/],
  [() => ({ curatedPath: tempFile("ids.json", "[]") }), /is not valid JSON with a list of ids/],
  [() => ({ curatedPath: idsFile("log-in.jsonl::1") }), /names "log-in.jsonl::1", which is not a row/],
  [
    () => ({ data: apiBankFolder(copies(1, `${LOG_IN_LINES}{"role":`)) }),
    /Line 3 of .*copy-0.jsonl is not JSON/,
  ],
  [() => ({ data: apiBankFolder({ "test-data/level-3.json": "[{}]" }) }), /Task 0 of level-3.json is not/],
])("bad input %# is refused before any call", async (options, message) => {
  await expect(runApiBank([], { data: apiBankFolder(LOG_IN), ...options() })).rejects.toMatchObject({
    name: "SetupError",
    message: expect.stringMatching(message),
  });
});

test("the files are downloaded once, at the pinned commit, and a failure is not cached", async () => {
  const folder = apiBankFolder(LOG_IN);
  rmSync(join(folder, "README.md"));
  const inArchive = Object.entries(contentsOf(folder)).map(([path, text]) => [
    `MAS-PromptBench-45cbc8a/benchmarks/apibank/apibank_upstream/api-bank/${path}`,
    Buffer.from(text),
  ]);
  const replies = [
    [503],
    [200, "<html>Log in</html>"],
    [200, zipSync({})],
    [200, zipSync(Object.fromEntries(inArchive))],
  ];
  const paths = new Set();
  const mirror = await listen(({ url }, response) => {
    paths.add(url);
    if (url !== "/moved") return response.writeHead(302, { location: "/moved" }).end();
    const [status, body] = replies.shift();
    response.writeHead(status).end(body);
  });
  vi.stubEnv("TEAMTUNE_GITHUB_URL", mirror);

  for (const [name, fault] of [
    ["PausedError", "HTTP 503"],
    ["SetupError", "does not unpack"],
    ["SetupError", "lacks benchmarks/apibank"],
  ]) {
    const message = expect.stringMatching(new RegExp(`${fault}.*Give --data`));
    await expect(runApiBank([], {})).rejects.toMatchObject({ name, message });
  }
  for (const _ of ["fetched", "cached"]) expect((await runApiBank([RIGHT], {})).result.mean).toBe(1);
  expect([...paths]).toEqual([
    "/juyangbai/MAS-PromptBench/archive/45cbc8a1f37c2e2671818cb0b9a7544e0dca1f12.zip",
    "/moved",
  ]);
});
