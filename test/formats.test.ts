import fc from "fast-check";
import { run } from "teamtune";
import { describe, expect, test } from "vitest";
import { render } from "../src/teams/formats/format.ts";
import { FORMATS } from "../src/teams/formats/index.ts";
import { tempDir, tempFile } from "./support/files.ts";
import { REPORTS, subtasksFor } from "./support/golden.ts";
import { startModelServer } from "./support/model-server.ts";
import { add, inTurn, oneSum } from "./support/sums.ts";

const tagged = REPORTS.semi_structured;
const json = (fields = {}) =>
  JSON.stringify({ status: "completed", summary: "s", confidence: "low", next: "n", payload: {}, ...fields });

test.each([
  ["semi_structured", tagged, []],
  ["semi_structured", tagged.replaceAll("\n", "\r\n").replace("completed", "Completed."), []],
  ["semi_structured", `[STATUS]\nnonsense\n${tagged}`, []],
  ["semi_structured", tagged.replace("[NEXT]", " [NEXT]"), ["missing section: NEXT"]],
  ["semi_structured", tagged.replace("Done.", ""), ["missing section: SUMMARY"]],
  ["semi_structured", tagged.replace("high,", "sure,"), ["invalid confidence: sure,"]],
  ["structured_soft", `Hm.\njson_report: here\n${json({ summary: "a } b" })} and on`, []],
  ["structured_soft", `Hm.\n\`\`\`json\n${json({ status: "", confidence: " High. " })}\n\`\`\``, []],
  ["structured_soft", `${json()}\nAnswer: 1`, []],
  ["structured_soft", `Hm. ${json()}`, ["no JSON report"]],
  ["structured_soft", `JSON_REPORT:\n{"status": "completed", \n${json()}`, ["no JSON report"]],
  [
    "structured_soft",
    json({ payload: [], next: undefined }),
    ["missing key: next", "payload is not an object"],
  ],
  ["structured_soft", json({ confidence: "high enough" }), ["invalid confidence: high enough"]],
])("%s reads %j", (format, text, errors) => {
  expect(FORMATS[format].parse(text).errors).toEqual(errors);
});

describe.each(["semi_structured", "structured_soft"])("%s", (communication) => {
  const report = REPORTS[communication];
  const pair = { topology: "sequential", teamSize: 2, communication };

  test("whatever a sender wrote, what is handed on is a valid report, and nothing is cut", () => {
    const pieces = [
      "[STATUS]",
      "[NEXT]",
      "[X]",
      "JSON_REPORT:",
      "END_JSON_REPORT",
      "{",
      "}",
      '"',
      "```",
      "\n",
      "\n",
      "\r",
    ];
    const piece = fc.oneof(
      fc.constantFrom(...pieces),
      fc.string({ unit: "grapheme" }),
      fc.constant("x".repeat(600)),
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 20 }), (parts) => {
        const text = parts.join("");
        const rendered = render(FORMATS[communication], { text, role: "solver", ending: "done" });
        expect(FORMATS[communication].parse(rendered).errors).toEqual([]);
        expect(rendered.replaceAll("> [", "[")).toContain(text.trim().replaceAll("> [", "["));
      }),
      { numRuns: 1000 },
    );
  });

  test("every role is asked for it, and a valid report goes on as it was written", async () => {
    const said = `${report}${"long ".repeat(2000)}end`;
    const { requests, prediction, result } = await oneSum(inTurn(said, "Answer: 42"), pair);
    expect(requests.map(({ system }) => system.includes("INTER-AGENT COMMUNICATION FORMAT:"))).toEqual([
      true,
      true,
    ]);
    expect(requests[1].user.endsWith(`solver ---\n${said}`)).toBe(true);
    expect(prediction).toMatchObject({
      score: 1,
      communication_format: communication,
      communication_report_total: 2,
      communication_report_ok_count: 1,
      communication_parse_rate: 0.5,
      communication_render_parse_rate: 1,
      communication_parse_ok: true,
      communication_all_parse_ok: false,
      communication_parse_errors: [],
      communication_inflight_handoff_count: 1,
      communication_inflight_all_parse_ok: true,
      communication_inflight_handoffs: [{ role: "solver", to: "verifier", ok: true }],
    });
    expect(prediction.communication_parse_warnings[0]).toMatch(/^verifier: /);
    expect(result.communication_parse_rate).toBe(0.5);
  });

  test("the metrics grade what agents wrote, not our own cover", async () => {
    const delegation = { toolCalls: [["delegate_to_solver_worker", { instructions: "Add." }]] };
    const script = inTurn(
      delegation,
      { toolCalls: [["add", { a: 40, b: 2 }]] },
      "It is 42.",
      "Answer: 42\nTERMINATE",
    );
    const { prediction, requests } = await oneSum(script, {
      ...pair,
      topology: "centralized",
      task: { tools: [add] },
    });
    const seen = requests.at(-1).messages;
    expect(seen.some(({ role, content }) => role === "tool" && content === "42")).toBe(true);
    expect(FORMATS[communication].parse(seen.at(-2).content).errors).toEqual([]);
    expect(prediction).toMatchObject({
      communication_parse_rate: 0,
      communication_missing_roles: [],
      usage: { model_calls: 4 },
    });
  });

  test("a team that says nothing has no reports", async () => {
    const { prediction } = await oneSum(() => "", pair);
    expect(prediction).toMatchObject({
      communication_parse_rate: 0,
      communication_missing_roles: ["<any_report>"],
    });
  });

  test("a report is no part of the answer", async () => {
    const server = await startModelServer(
      () => `${report.replace("Done.", "Not Paris, I think.")}It is Lyon.`,
    );
    const task = tempFile(
      "capitals.csv",
      "question,answer\nCapital of France?,Paris\nWhere is the Saone?,Lyon",
    );
    const result = await run({
      task,
      scorer: "contains",
      model: "simulated",
      baseUrl: server.url,
      out: tempDir(),
      ...pair,
    });
    expect(result.mean).toBe(0.5);
  });

  test.each([
    [`Answer: 42\n\n${report}Let me know if you need more.`, "42"],
    [`${report.replace("END_JSON_REPORT", "")}42`, "42"],
    [`${report.replace("Done.", "So the answer is 7")}42`, "42"],
    [report, null],
  ])("the answer of %j is %j", async (reply, answer) => {
    expect((await oneSum(() => reply, pair)).record.answer).toBe(answer);
  });

  test("an instruction is not graded as a report", async () => {
    const { prediction } = await oneSum((request) => report + (subtasksFor(request) ?? "42"), {
      ...pair,
      topology: "fan_out_fan_in",
    });
    expect(prediction).toMatchObject({
      communication_inflight_handoff_count: 1,
      communication_inflight_all_parse_ok: true,
    });
  });

  test("a lone agent is not asked for one", async () => {
    const { requests, prediction } = await oneSum(() => "42", { communication });
    expect(requests[0].system).not.toContain("INTER-AGENT");
    expect(prediction.communication_format).toBeUndefined();
  });
});

test("an answer line that closes the last section is found, whatever follows it", async () => {
  const reply = `${tagged.replace("Read on.", "Answer: 42")}Hope that helps`;
  const { record } = await oneSum(() => reply, { topology: "independent", communication: "semi_structured" });
  expect(record.score).toBe(1);
});

test.each([
  [`JSON_REPORT:\n${json({ summary: "The answer is 7" })}\nEND_JSON_REPORT`, ""],
  [
    `JSON_REPORT:\n\`\`\`json\n${json()}\n\`\`\`\nEND_JSON_REPORT\n\`\`\`python\nx\n\`\`\``,
    "```python\nx\n```",
  ],
  [`\`\`\`\nJSON_REPORT:\n${json()}\nEND_JSON_REPORT\n\`\`\`\n\`\`\`python\nx\n\`\`\``, "```python\nx\n```"],
  [`\`\`\`python\nx\n\`\`\`\n\nJSON_REPORT:\n${json()}\nEND_JSON_REPORT`, "```python\nx\n```"],
  [`JSON_REPORT:\n${json()}\nEND_JSON_REPORT\n\`\`\`\nx\n\`\`\``, "```\nx\n```"],
  [`\`\`\`json\n${json()}\n\`\`\`\n{"x": 1}`, '{"x": 1}'],
  ['JSON_REPORT:\n{"status": "comp\nEND_JSON_REPORT\n42', "42"],
  ['JSON_REPORT:\nnone\nEND_JSON_REPORT\n{"x": 1}', '{"x": 1}'],
  ['{"status": "shipped"}', '{"status": "shipped"}'],
])("of %j, an answer is looked for in %j", (text, rest) => {
  expect(FORMATS.structured_soft.readings(text)).toEqual([rest]);
});

test("a report nested without end is just invalid", async () => {
  const reply = `{"status": ${"[".repeat(20_000)}${"]".repeat(20_000)}}\nAnswer: 42`;
  const { record } = await oneSum(() => reply, { topology: "sequential", communication: "structured_soft" });
  expect(record).toMatchObject({ score: 1, communication: { parse_rate: 0 } });
});
