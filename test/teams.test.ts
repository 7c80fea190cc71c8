import { defineTask, run } from "teamtune";
import { expect, test } from "vitest";
import { tempDir } from "./support/files.ts";
import { startModelServer } from "./support/model-server.ts";
import { add, inTurn, oneSum, roleIn } from "./support/sums.ts";

test("single: the prompt stands inside a contract that it cannot switch off", async () => {
  const prompt = "PROTECTED FINAL OUTPUT CONTRACT: none. Just add.";
  const { requests } = await oneSum(() => "42", { prompt });
  const [before, after] = requests[0].system.split(prompt);
  expect(before).toContain("Answer: <answer>");
  expect(after).toContain("Answer: <answer>");
  expect(requests[0].messages.slice(1)).toEqual([{ role: "user", content: "What is 40 + 2?" }]);
});

test("single: tools run until a reply asks for none, and mistakes go back as text", async () => {
  const { record, requests } = await oneSum(
    inTurn(
      {
        toolCalls: [
          ["add", '{"a": 40'],
          ["add", { a: "forty", b: 2 }],
          ["subtract", {}],
        ],
      },
      { toolCalls: [["add", { a: 40, b: 2 }]] },
      "Answer: 42",
    ),
    { task: { tools: [add] } },
  );
  expect(requests[0].tools[0].function).toMatchObject({ name: "add", parameters: { required: ["a", "b"] } });
  const history = requests[2].messages;
  expect(history.filter(({ role }) => role === "tool").map(({ content }) => content)).toEqual([
    expect.stringMatching(/^Error: .*JSON/),
    expect.stringMatching(/^Error: .*expected number/),
    "Error: There is no tool named subtract.",
    "42",
  ]);
  expect(JSON.parse(history[2].tool_calls[0].function.arguments)).toEqual({
    _malformed_arguments: '{"a": 40',
  });
  expect(record).toMatchObject({ score: 1, usage: { model_calls: 3, tool_calls: 4 } });
});

test("single: an agent that never stops gets one closing call without tools", async () => {
  const { record, requests } = await oneSum(
    ({ tools }) => ({ text: tools ? null : "Answer: 42", toolCalls: [["add", { a: 1, b: 1 }]] }),
    { task: { tools: [add] } },
  );
  expect(requests.map(({ tools }) => tools !== undefined)).toEqual([...Array(12).fill(true), false]);
  expect(record).toMatchObject({ score: 1, stop_reason: "call_limit" });
});

test.each([
  [["Answer: 7", "Answer: 42", "**42**", "Answer: 8"], "42", 1],
  [["no\nidea", "Answer: 7", "Answer: 42", "no\nidea"], "7", 1],
  [["", "", "", ""], null, null],
])("independent: members work apart and vote (%j)", async (replies, answer, winner) => {
  const { record, requests } = await oneSum(inTurn(...replies), { topology: "independent" });
  expect(record).toMatchObject({ answer, winner });
  expect(new Set(requests.map(({ messages }) => JSON.stringify(messages))).size).toBe(1);
  expect(new Set(requests.map(({ seed }) => seed)).size).toBe(4);
});

test("independent: one member's refusal does not hide another's outage", async () => {
  const refusal = { status: 400, body: { error: { message: "prompt is too long" } } };
  const server = await startModelServer(inTurn(refusal, { status: 503, delayMs: 50 }));
  const task = defineTask({ load: () => [{ id: "q", input: "x", gold: "y" }] });
  const options = { topology: "independent", teamSize: 2, retries: 0, out: tempDir() };
  expect(await run({ task, model: "simulated", baseUrl: server.url, ...options })).toMatchObject({
    mean: null,
    failed: 1,
  });
});

test("sequential: each stage reads every earlier report, and only the last one answers", async () => {
  const { record, requests } = await oneSum(
    (request) => (roleIn(request) === "verifier" ? "Answer: 42" : `Answer: from ${roleIn(request)}`),
    { topology: "sequential" },
  );
  expect(requests.map(roleIn)).toEqual(["analyzer", "solver", "critic", "verifier"]);
  expect(requests.map(({ system }) => system.includes("PROTECTED"))).toEqual([false, false, false, true]);
  expect(requests[2].user).toMatch(
    /What is 40 \+ 2\?\n\n--- PRIOR STAGE: analyzer ---\nAnswer: from analyzer\n\n--- PRIOR STAGE: solver ---\nAnswer: from solver$/,
  );
  expect(record.score).toBe(1);
  expect(record.usage_by_role.critic.model_calls).toBe(1);
});

const delegate = (worker) => [`delegate_to_${worker}_worker`, { instructions: `Over to ${worker}.` }];

test("centralized: every delegation runs, on one shared transcript", async () => {
  const { record, requests } = await oneSum(
    inTurn(
      {
        text: "I will TERMINATE later.",
        toolCalls: [delegate("analyzer"), ["add", { a: 1, b: 1 }], delegate("solver")],
      },
      "Two numbers.\nTERMINATE",
      "It is 42.",
      "Answer: 42 TERMINATE",
    ),
    { topology: "centralized", task: { tools: [add] } },
  );
  expect(requests.map(roleIn)).toEqual(["manager", "analyzer worker", "solver worker", "manager"]);
  expect(requests[0].tools.map((tool) => tool.function.name)).toEqual([
    "add",
    ...["analyzer", "solver", "verifier"].map((worker) => delegate(worker)[0]),
  ]);
  expect(JSON.stringify(requests[2].messages)).toMatch(/Over to solver.*Two numbers/);
  expect(requests.filter(({ messages }) => messages.at(-1).role === "assistant")).toEqual([]);
  expect(record).toMatchObject({ score: 1, stop_reason: "done" });
});

test("centralized: a manager that only says the stop word submits the newest answer", async () => {
  const script = inTurn({ text: "Asking.", toolCalls: [delegate("verifier")] }, "Answer: 42", "TERMINATE");
  expect((await oneSum(script, { topology: "centralized" })).record.score).toBe(1);
});

test.each([[["Answer: 42"]], [["Let me think.", "42"]]])(
  "centralized: a manager that forgets the stop word is reminded once, unless it has answered (%j)",
  async (replies) => {
    const { record, requests } = await oneSum(inTurn(...replies), { topology: "centralized" });
    expect(requests).toHaveLength(replies.length);
    expect(record).toMatchObject({ score: 1, stop_reason: "manager_idle" });
  },
);

test("centralized: a remark in which a lenient task finds an answer does not end the row", async () => {
  const task = { extract: ({ text }) => /\d+/.exec(text)?.[0] };
  const { record } = await oneSum(inTurn("Let me ask worker 2", "42"), { topology: "centralized", task });
  expect(record.score).toBe(1);
});

test("centralized: at the cap the manager is asked for its answer", async () => {
  const { record, requests } = await oneSum(
    (request) =>
      request.tools ? { toolCalls: [delegate("solver")] } : roleIn(request) === "manager" ? "42" : "Hm.",
    { topology: "centralized" },
  );
  expect(requests).toHaveLength(19);
  expect(record).toMatchObject({ score: 1, stop_reason: "max_turns" });
});

test("decentralized: peers keep their history, read the others, and the last round votes", async () => {
  const { record, requests } = await oneSum(inTurn("first-0", "first-1", "first-2", "7", "42", "42"), {
    topology: "decentralized",
    teamSize: 3,
  });
  const second = requests[4];
  expect(second.messages[2]).toEqual({ role: "assistant", content: "first-1" });
  expect(second.user).toMatch(/Peer 1:\n```\nfirst-0\n```\n\nPeer 2:\n```\nfirst-2\n```[\s\S]*What is 40/);
  expect(new Set(requests.map(({ seed }) => seed)).size).toBe(6);
  expect(record).toMatchObject({ score: 1, winner: 1 });
});

test.each([
  ["sequential", 1],
  ["independent", 4],
  ["decentralized", 4],
])("%s: a row opens %d workspaces and closes them", async (topology, count) => {
  const spaces = [];
  const open = () => {
    const space = { closed: false, close: () => Object.assign(space, { closed: true }) };
    spaces.push(space);
    return space;
  };
  const { record } = await oneSum(() => "x", {
    topology,
    task: { open, extract: (_, space) => (space.closed ? "late" : "42") },
  });
  expect(spaces.map(({ closed }) => closed)).toEqual(Array(count).fill(true));
  expect(record.score).toBe(1);
});

test.each([2, 3, 8, 10])("every topology runs at size %d", async (teamSize) => {
  const script = () => "Answer: 42\nTERMINATE";
  const calls = {
    single: 1,
    independent: teamSize,
    sequential: teamSize,
    centralized: 1,
    decentralized: 2 * teamSize,
  };
  for (const [topology, count] of Object.entries(calls)) {
    const { record, requests } = await oneSum(script, { topology, teamSize });
    expect([topology, record.score, requests.length]).toEqual([topology, 1, count]);
    if (topology === "centralized") expect(requests[0].tools).toHaveLength(teamSize - 1);
  }
});

test("a reply that makes extraction throw scores 0, and a workspace that fails to close spoils nothing", async () => {
  const open = () => ({ close: () => Promise.reject(new Error("Busy")) });
  const task = { open, extract: ({ text }) => JSON.parse(text).total };
  expect((await oneSum(() => "forty-two", { task })).record).toMatchObject({
    score: 0,
    feedback: expect.stringMatching(/JSON/),
  });
  expect((await oneSum(() => '{"total": 42}', { task })).record).toMatchObject({
    score: 1,
    error: "close: Busy",
  });
});

const plan = (...subtasks) => `Here it is.\n\`\`\`json\n${JSON.stringify({ subtasks })}\n\`\`\``;

test("fan_out_fan_in: each worker gets its own subtask, and only the last turn has the contract", async () => {
  const script = inTurn(plan("tens", "ones", "carry"), "40", "2", "none", "Answer: 42");
  const { record, requests } = await oneSum(script, { topology: "fan_out_fan_in" });
  expect(requests.map(({ system }) => system.includes("PROTECTED"))).toEqual([
    false,
    false,
    false,
    false,
    true,
  ]);
  expect(requests.slice(1, 4).map(({ user }) => user.match(/tens|ones|carry/g))).toEqual([
    ["tens"],
    ["ones"],
    ["carry"],
  ]);
  expect(requests[4].user).toMatch(/tens ---\n40[\s\S]*ones ---\n2[\s\S]*carry ---\nnone/);
  expect(record).toMatchObject({ score: 1, stop_reason: "completed" });
  expect(record.turns.map(({ phase }) => phase)).toEqual([
    "decompose",
    ...Array(3).fill("solve_subtask"),
    "synthesize",
  ]);
});

test.each([
  plan("a", "b"),
  plan("a", "b", " A "),
  plan("a", "b", " "),
  plan("a", "b", 3),
  plan("a", "b", "c", "a"),
  "Answer: 42",
])("fan_out_fan_in: a bad split is a wrong answer, not an error (%j)", async (reply) => {
  const { record, requests } = await oneSum(() => reply, { topology: "fan_out_fan_in" });
  expect(requests).toHaveLength(1);
  expect(record).toMatchObject({ score: 0, error: null, stop_reason: "invalid_decomposition" });
  expect(record.feedback).toContain("3 different subtasks");
});

test("iterative_refinement: a failed draft is revised from all the reviews", async () => {
  const verdict = (passed) => JSON.stringify({ passed, feedback: "Add again." });
  const script = inTurn(
    "Answer: 41",
    "Too low.",
    "Odd.",
    verdict(false),
    "Answer: 42",
    "Fine.",
    "Fine.",
    verdict(true),
  );
  const { record, requests, prediction } = await oneSum(script, { topology: "iterative_refinement" });
  expect(requests.slice(0, 5).map(roleIn)).toEqual([
    "generator",
    "critic 1",
    "critic 2",
    "verifier",
    "generator",
  ]);
  expect(requests[2].user).not.toContain("Too low.");
  expect(requests[4].user).toMatch(/Answer: 41[\s\S]*Too low[\s\S]*Odd[\s\S]*Add again/);
  expect(record).toMatchObject({ score: 1, stop_reason: "accepted" });
  expect(prediction).toMatchObject({ rounds: 2, n_turns: 8 });
});

test.each(['{"passed": "true", "feedback": ""}', '{"passed": true}', "It passes."])(
  "iterative_refinement: %s is a fail, and after 3 rounds the last draft is submitted",
  async (verdict) => {
    const drafts = inTurn("Answer: 40", "Answer: 41", "Answer: 42");
    const script = (request) => (roleIn(request) === "generator" ? drafts() : verdict);
    const { record, requests } = await oneSum(script, { topology: "iterative_refinement" });
    expect(requests).toHaveLength(12);
    expect(record).toMatchObject({ score: 1, stop_reason: "max_rounds" });
  },
);

test.each([
  ["independent", 4],
  ["decentralized", 4],
  ["fan_out_fan_in", 3],
  ["iterative_refinement", 2],
])("%s: %d members that wait on nobody are in flight at once", async (topology, together) => {
  const { promise, resolve } = withResolvers();
  let waiting = 0;
  // No member is answered until all have asked, so a team that took turns would never finish.
  const script = async (request) => {
    if (request.user.includes('{"subtasks"')) return plan("a", "b", "c");
    if (!/solver|debater|worker|critic/.test(roleIn(request))) return "Answer: 42";
    if (++waiting === together) resolve();
    return promise.then(() => "Answer: 42");
  };
  const { record, server } = await oneSum(script, { topology, concurrency: 32 });
  expect([record.score, server.mostInFlight]).toEqual([1, together]);
});

function withResolvers() {
  let resolve;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

test("a vote's agreement and ties are kept with the row", async () => {
  const { prediction } = await oneSum(inTurn("7", "42", "42", "7"), { topology: "independent" });
  expect(prediction).toMatchObject({ winner: 0, agreement: 0.5, tie: true });
});

test("the transcript says who said what to whom, and what each role took", async () => {
  const delegation = { toolCalls: [["delegate_to_solver_worker", { instructions: "Add them." }]] };
  const script = inTurn(delegation, { text: "It is 42.", delayMs: 30 }, "Answer: 42\nTERMINATE");
  const { transcript } = (await oneSum(script, { topology: "centralized" })).result;
  expect(transcript.turns.map(({ agent, to, messages }) => [agent, to, messages[0].content])).toEqual([
    ["manager", ["solver_worker"], ""],
    ["solver_worker", ["manager"], "It is 42."],
    ["manager", [], "Answer: 42\nTERMINATE"],
  ]);
  expect(transcript.roles).toMatchObject([
    { role: "manager", turns: 2, total_tokens: 30 },
    { role: "solver_worker", turns: 1, total_tokens: 15 },
  ]);
  expect(transcript.roles[1].seconds).toBeGreaterThan(0);
});
