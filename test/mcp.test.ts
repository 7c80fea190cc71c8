import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { run } from "teamtune";
import { expect, onTestFinished, test, vi } from "vitest";
import { stockServer } from "./fixtures/mcp/stock.js";
import { ROOT } from "./support/command.ts";
import { contentsOf, readLines, tempDir } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";
import { inTurn, oneSum, sums, toolsIn } from "./support/sums.ts";

const variable = (name) => `\${${name}}`;
const stock = { command: process.execPath, args: [`${ROOT}test/fixtures/mcp/stock.js`] };
const count = (item) => ["stock_count", { item }];
const results = ({ messages }) => messages.flatMap(({ role, content }) => (role === "tool" ? content : []));

test("a command's tools reach the roles that list it, and its mistakes go back as text", async () => {
  const roles = { clerk: { job: "Count.", tools: ["stock"] }, writer: { job: "Say it.", tools: ["whoami"] } };
  const script = inTurn({ toolCalls: [count("bolts"), count("nuts"), count(7)] }, "42 bolts", "Answer: 42");
  const { requests, record } = await oneSum(script, { team: { mcp: { stock }, roles } });
  expect(requests.map(toolsIn)).toEqual([["stock_count", "whoami"], ["stock_count", "whoami"], ["whoami"]]);
  expect(requests[0].tools[0].function).toMatchObject({
    description: "Counts an item.",
    parameters: { required: ["item"] },
  });
  expect(results(requests[1])).toEqual([
    "42",
    "Error: No nuts here.",
    expect.stringMatching(/^Error: .*string/s),
  ]);
  expect(record.score).toBe(1);
});

test("a command gets its own key and none of ours, no key is stored, and it ends with the run", async () => {
  vi.stubEnv("OPENAI_API_KEY", "dummy-model-key");
  vi.stubEnv("MY_TOKEN", "dummy-stock-key");
  const team = { mcp: { stock: { ...stock, env: { STOCK_TOKEN: variable("MY_TOKEN") } } } };
  const { requests, result } = await oneSum(inTurn({ toolCalls: [["whoami", {}]] }, "42"), { team });
  const { pid, ...keys } = JSON.parse(results(requests[1])[0]);
  expect(keys).toEqual({ own: "<key>" });
  expect(JSON.stringify(contentsOf(result.out))).not.toContain("dummy-");
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

test("a call that ends the server leaves its row unscored, and costs no other row its score", async () => {
  const server = await startModelServer(({ user, messages }) =>
    messages.length > 2
      ? messages.at(-1).content
      : { toolCalls: [count(user.includes("39") ? "crash" : "bolts")] },
  );
  const result = await run({
    task: sums({}, 4),
    team: { mcp: { stock } },
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
  });
  expect(result).toMatchObject({ status: "completed", mean: 1, failed: 1 });
  expect(readLines(result.out, "predictions.jsonl")[1].error).toMatch(
    /the MCP server did not answer a call of stock.count/,
  );
});

test("a server that is started in another way is another team", async () => {
  const { result } = await oneSum(() => "42", { team: { mcp: { stock } } });
  const other = { ...stock, args: [...stock.args, "--staging"] };
  await expect(oneSum(() => "42", { team: { mcp: { stock: other } }, out: result.out })).rejects.toThrow(
    "the task code or the team",
  );
});

test("a server at a URL is sent its headers, and its outage is no score", async () => {
  vi.stubEnv("MY_TOKEN", "dummy-stock-key");
  const handler = createMcpHandler(stockServer);
  const keys = new Set();
  const http = createServer(async (request, response) => {
    const { method, headers } = request;
    keys.add(headers.authorization);
    const body = method === "POST" ? await buffer(request) : undefined;
    const reply = await handler.fetch(
      new Request(`http://${headers.host}${request.url}`, { method, headers, body }),
    );
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close());
  const remote = {
    url: `http://127.0.0.1:${http.address().port}/mcp`,
    headers: { Authorization: `Bearer ${variable("MY_TOKEN")}` },
  };
  const { requests } = await oneSum(inTurn({ toolCalls: [count("bolts")] }, "42"), {
    team: { mcp: { remote } },
  });
  expect(results(requests[1])).toEqual(["42"]);
  expect([...keys]).toEqual(["Bearer dummy-stock-key"]);

  const model = await startModelServer(() => {
    http.close().closeAllConnections();
    return { toolCalls: [count("bolts")] };
  });
  const result = await run({
    task: sums(),
    team: { mcp: { remote } },
    model: "simulated",
    baseUrl: model.url,
    out: tempDir(),
  });
  expect(result).toMatchObject({ status: "paused", mean: null });
});

test.each([
  [{ command: "no-such-program" }, /at mcp.stock: the server gave no list of tools \(.*ENOENT/],
  [{ ...stock, args: ["-e", "throw new RangeError('No database')"] }, /RangeError: No database/],
  [{ ...stock, env: { A: variable("NOT_SET_HERE") } }, /the variable NOT_SET_HERE is not set/],
  [{}, /at mcp.stock: Give it a command or a url/],
])("a server that cannot be used is refused (%j)", async (server, message) => {
  await expect(oneSum(() => "42", { team: { mcp: { stock: server } } })).rejects.toThrow(message);
});
