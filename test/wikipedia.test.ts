import { beforeEach, expect, test, vi } from "vitest";
import { invented, jsonLines, runBenchmark, toolResults } from "./support/benchmarks.ts";
import { teamtune } from "./support/command.ts";
import { contentsOf, tempDir } from "./support/files.ts";
import { listen } from "./support/listen.ts";
import { startModelServer } from "./support/model-server.ts";

const CONTACT = "ada@example.org";
const PAGES = {
  "Marsh (town)": "Marsh is a town. It has a mill. It floods.",
  Marsh: `Marsh may refer to:\n\n\n== Places ==\n${"abcdef".replace(/./g, "Marsh ($&), a place\n")}`,
  "R&D": "😀".repeat(5000),
};

beforeEach(() => void vi.stubEnv("TEAMTUNE_WIKIPEDIA_CONTACT", undefined));

/** A MediaWiki query API on loopback, in format version 2. `failures` are sent first, as [status, body, headers]. */
async function startWiki(failures = []) {
  const requests = [];
  const origin = await listen(({ url, headers }, response) => {
    const query = Object.fromEntries(new URL(url, "http://wiki").searchParams);
    if (query.titles === "Main Page") return response.end(JSON.stringify(answer(query)));
    requests.push({ ...query, agent: headers["user-agent"], sentMs: performance.now() });
    const [status, body, extra] = failures.shift() ?? [200, answer(query)];
    response.writeHead(status, extra).end(JSON.stringify(body));
  });
  const options = {
    wikipedia: "live",
    wikipediaUrl: `${origin}/w/api.php`,
    wikipediaContact: CONTACT,
    wikipediaRate: 60_000,
  };
  return {
    requests,
    options,
    call: (calls, more) => toolResults("hotpotqa", calls, { taskOptions: options, ...more }),
  };
}

function answer({ generator, gsrsearch, gsrlimit, titles, redirects, exsentences }) {
  const pageOf = (title) => ({
    title,
    extract: exsentences ? PAGES[title].split(/(?<=\.) |\n/, Number(exsentences)).join(" ") : PAGES[title],
    ...(title === "Marsh" && { pageprops: { disambiguation: "" } }),
  });
  if (generator === "search") {
    const hits = Object.keys(PAGES)
      .filter((title) => title.includes(gsrsearch))
      .slice(0, gsrlimit);
    const pages = hits.map((title, rank) => ({ ...pageOf(title), index: rank + 1 })).reverse();
    return { batchcomplete: true, ...(hits.length > 0 && { query: { pages } }) };
  }
  const title = redirects && titles === "Marshtown" ? "Marsh (town)" : titles;
  return {
    batchcomplete: true,
    query: { pages: [title in PAGES ? pageOf(title) : { title, missing: true }] },
  };
}

const search = (query, top_k) => ["wikipedia_search", { query, top_k }];
const page = (title) => ["wikipedia_page", { title }];

test("a search gives its hits by rank, with two sentences or three meanings each", async () => {
  const wiki = await startWiki();
  const { said } = await wiki.call([
    search("Marsh"),
    search("Marsh", "1"),
    search("Bog", 99),
    search("x".repeat(301)),
  ]);
  expect(said).toEqual([
    "- Marsh (town): Marsh is a town. It has a mill.\n- Marsh: a disambiguation page, which lists: Marsh (a), a place; Marsh (b), a place; Marsh (c), a place",
    "- Marsh (town): Marsh is a town. It has a mill.",
    'No article matches "Bog".',
    "ERROR: A query must have 1 to 300 characters.",
  ]);
  expect(wiki.requests.flatMap(({ gsrlimit }) => gsrlimit ?? [])).toEqual(["3", "1", "10"]);
});

test("a page follows redirects and is cut at 4000 characters; a title stays one title", async () => {
  const wiki = await startWiki();
  const { said } = await wiki.call(["Marshtown", "R&D", "Marsh", "Bog", "Marsh|R&D"].map(page));
  expect(said).toEqual([
    PAGES["Marsh (town)"],
    `${"😀".repeat(4000)}...`,
    expect.stringMatching(/^ERROR: "Marsh" is a disambiguation page.*Marsh \(e\), a place$/),
    expect.stringMatching(/^ERROR: No article has the title "Bog"/),
    expect.stringMatching(/^ERROR: No article/),
  ]);
  expect(wiki.requests).toHaveLength(4);
});

test("the contact goes to the wiki and nowhere else, and a run without one is refused at no cost", async () => {
  const wiki = await startWiki([[503, { agent: CONTACT }, { "retry-after": "3600" }]]);
  const server = await startModelServer(({ messages }) =>
    messages.length > 2 ? "Answer: Port 0" : { toolCalls: [page("Marshtown")] },
  );
  const { wikipediaUrl } = wiki.options;
  const flags = {
    task: "hotpotqa",
    data: jsonLines(invented("hotpotqa", 1)),
    wikipediaUrl,
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
  };
  for (const wikipediaContact of [undefined, "Ada", `${CONTACT}\r\nx-more: 1`]) {
    const { code, stderr } = await teamtune("run", { ...flags, wikipediaContact });
    expect([code, stderr]).toEqual([2, expect.stringMatching(/--wikipedia-contact.*--wikipedia offline/s)]);
  }
  expect([...server.requests, ...wiki.requests]).toEqual([]);

  const stored = () =>
    Object.values({ ...contentsOf(flags.out), ...contentsOf(process.env.TEAMTUNE_CACHE_DIR) }).join();
  const paused = await teamtune("run", { ...flags, wikipediaContact: CONTACT });
  expect(paused).toMatchObject({ code: 3, result: { status: "paused", mean: null } });
  expect(stored()).not.toContain("example.org");
  const resumed = await teamtune("run", flags, {
    env: { TEAMTUNE_WIKIPEDIA_CONTACT: "https://example.org/ada" },
  });
  expect(resumed).toMatchObject({ code: 0, result: { mean: 1 } });
  expect(stored()).not.toContain("example.org");
  expect(wiki.requests.map(({ agent }) => agent.replace(/\d[\d.]+/, "V"))).toEqual([
    `teamtune/V (${CONTACT})`,
    "teamtune/V (https://example.org/ada)",
  ]);
});

test("a team asks each thing once, and a later run reads it from disk", async () => {
  const wiki = await startWiki();
  const calls = [search("town"), page("Bog")];
  const first = await wiki.call(calls, { topology: "independent" });
  expect((await wiki.call(calls)).said).toEqual(first.said);
  expect(wiki.requests).toHaveLength(2);
});

const lookingUp = ({ messages, user }) =>
  messages.length > 2 ? "Answer: none" : { toolCalls: [search(user)] };

test("the rate holds across rows, and a wait that the wiki asks for holds them all", async () => {
  const wiki = await startWiki([[429, {}, { "retry-after": "2" }]]);
  const taskOptions = { ...wiki.options, wikipediaRate: 300, data: jsonLines(invented("hotpotqa", 6)) };
  const startedMs = performance.now();
  expect((await runBenchmark("hotpotqa", lookingUp, { taskOptions })).result.failed).toBe(0);
  // Only floors, which a slow machine cannot break.
  expect(wiki.requests).toHaveLength(7);
  expect(wiki.requests[1].sentMs - wiki.requests[0].sentMs).toBeGreaterThan(1990);
  expect(wiki.requests[6].sentMs - startedMs).toBeGreaterThan(2500 + 5 * 195);
});

test("a passing failure is retried, and only a fault in the query reaches the agent", async () => {
  const refusal = (code) => [200, { error: { code, info: "Bad regex." } }];
  const noExtract = [200, { batchcomplete: true, query: { pages: [{ title: "Marsh (town)" }] } }];
  const wiki = await startWiki([
    refusal("cirrussearch-regex-syntax-error"),
    refusal("cirrussearch-too-busy-error"),
    noExtract,
  ]);
  const { said } = await wiki.call([search("town"), search("town")]);
  expect(said).toEqual(["ERROR: Bad regex.", "- Marsh (town): Marsh is a town. It has a mill."]);
});

test("a lasting outage pauses every row after one round of retries, and scores none", async () => {
  const wiki = await startWiki(Array(100).fill([503, "Down"]));
  const taskOptions = { ...wiki.options, data: jsonLines(invented("hotpotqa", 4)) };
  const { result } = await runBenchmark("hotpotqa", lookingUp, { taskOptions });
  expect(result).toMatchObject({ status: "paused", mean: null, failed: 4 });
  expect(result.error).toMatch(/api\.php is not answering \(HTTP 503\)/);
  expect(wiki.requests).toHaveLength(5);
});

test("offline, the tools read the row's own paragraphs and call nothing", async () => {
  const wiki = await startWiki();
  const calls = [
    search("zoe marsh"),
    search("maps", 1),
    search("Bog"),
    page("quill & ink"),
    page("Marsh (town)"),
  ];
  const { said } = await wiki.call(calls, { taskOptions: { wikipediaUrl: wiki.options.wikipediaUrl } });
  expect(said).toEqual([
    "- Zoë Marsh: Zoë Marsh was born in Port 0.\n- Quill & Ink: Quill & Ink is a press. It prints maps.",
    "- Quill & Ink: Quill & Ink is a press. It prints maps.",
    'No article matches "Bog".',
    "Quill & Ink is a press. It prints maps. Zoë Marsh founded it.",
    expect.stringMatching(/^ERROR: No article/),
  ]);
  expect(wiki.requests).toEqual([]);
});

test("an address that is no wiki is found before any call", async () => {
  const { options } = await startWiki();
  const wikipediaUrl = await listen((_, response) => response.writeHead(404).end());
  const script = vi.fn();
  const taskOptions = { ...options, wikipediaUrl, data: jsonLines(invented("hotpotqa", 1)) };
  await expect(runBenchmark("hotpotqa", script, { taskOptions })).rejects.toThrow(
    /HTTP 404.*--wikipedia-url/s,
  );
  expect(script).not.toHaveBeenCalled();
});
