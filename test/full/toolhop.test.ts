import { join } from "node:path";
import { optimize } from "teamtune";
import { describe, expect, test, vi } from "vitest";
import { range } from "../../src/base/lists.ts";
import { ROOT, teamtune } from "../support/command.ts";
import { isolateHub, startDataHub } from "../support/data-hub.ts";
import { readJson, tempDir, tempFile } from "../support/files.ts";
import { REPORTS, subtasksFor, TOPOLOGIES } from "../support/golden.ts";
import { inOrderOn, startModelServer } from "../support/model-server.ts";
import { inTurn } from "../support/one-row.ts";
import { python } from "../support/sandbox-programs.ts";
import { QUESTION, question, rowsFile, runToolhop } from "../support/toolhop.ts";

const tagged = (answer) => `<answer>${answer}</answer>`;
const LOOK_UP = { toolCalls: [["birth_year", { name: "Ada" }]] };
const resultsIn = ({ messages }) => messages.flatMap(({ role, content }) => (role === "tool" ? content : []));

/** What the tools say to these calls. */
async function said(row, toolCalls, options) {
  const { requests } = await runToolhop(inTurn({ toolCalls }, tagged(1)), { rows: [row], ...options });
  return resultsIn(requests[1]);
}

/** Puts a Python with no third-party library first on PATH, and gives its folder for them. */
function barePython() {
  const folder = tempDir();
  python(`import venv; venv.create(${JSON.stringify(folder)}, symlinks=True)`);
  vi.stubEnv("PATH", `${join(folder, "bin")}:${process.env.PATH}`);
  return python("import site; print(site.getsitepackages()[0])");
}

describe("the real rows", () => {
  const data = join(ROOT, "../shared/data/toolhop");
  const rows = readJson(data, "ToolHop.json");

  test("have sound functions, and golds that score 1", async () => {
    const { result } = await teamtune("run", { task: "toolhop", data, smokeDataset: true });
    expect(result).toMatchObject({ n: 30, failing_gold: [], skipped: [] });
  });

  test.each(TOPOLOGIES)("%s scores a chain of real calls 1, and a wrong answer 0", async (topology) => {
    const chain = [
      () => ["character_actor_lookup", { character_name: "Kaylee Frye", series_name: "Firefly" }],
      (actor) => ["film_release_year_finder", { actors: [actor, "Alan Dale"], genre: "sci-fi" }],
    ];
    const script = (request) => {
      if (request.messages[1].content.includes(rows[1].question))
        return subtasksFor(request) ?? `${tagged(-1)}\nTERMINATE`;
      if (!request.system.includes("PROTECTED"))
        return subtasksFor(request) ?? '{"passed": true, "feedback": ""}';
      const results = resultsIn(request).map((result) => JSON.parse(result));
      const step = chain[results.length];
      return step
        ? { toolCalls: [step(results[0])] }
        : `${tagged(/\d{4}/.exec(JSON.stringify(results[1])))}\nTERMINATE`;
    };
    const { predictions } = await runToolhop(script, { rows: rows.slice(0, 2), topology, teamSize: 2 });
    expect(predictions.map(({ answer, score }) => [answer, score])).toEqual([
      ["2011", 1],
      ["-1", 0],
    ]);
  });

  test("come from the Hub's pinned commit", async () => {
    isolateHub();
    await startDataHub("bytedance-research/ToolHop", {
      b439d7279af359fda46e8117ae4f0245b75f5c6b: { "data/ToolHop.json": JSON.stringify(rows) },
    });
    const { predictions } = await runToolhop(() => tagged(289), {
      taskOptions: { data: undefined },
      only: ["113"],
    });
    expect(predictions).toMatchObject([{ id: "113", score: 1 }]);
  });
});

describe("a tool", () => {
  test("takes and gives raw JSON, whatever it prints", async () => {
    const source =
      'import os\ndef echo(**given):\n    print("noise")\n    os.write(1, b"more")\n    return [given, date(2020, 1, 2)]';
    const json = '{"b": 5.0, "1": 5, "big": 12345678901234567890, "é": "\\ud800"}';
    expect(await said(question([source]), [["echo", json]])).toEqual([`[${json}, "2020-01-02"]`]);
  });

  test("keeps its imports, constants and helpers, and none of its example", async () => {
    const source = `
def area(side: Missing):
    return [sqrt(TABLE[side]), len(CALLS), CALLS.append(1), date(2020, 1, 1) + timedelta(1)]
from math import sqrt
def squares():
    return {n: n * n for n in range(9)}
TABLE, CALLS = squares(), []
date = "today"
result = area(1)
print(result)
if __name__ == "__main__":
    CALLS.append(1)`;
    const call = ["area", { side: 3 }];
    expect(await said(question([source]), [call, call])).toEqual(
      range(2).map(() => '[3.0, 0, null, "2020-01-02"]'),
    );
  });

  test("may take datetime for the module or the class", async () => {
    const source = `import datetime
def day():
    moment = datetime.strptime("2020", "%Y")
    return [isinstance(moment, datetime), datetime(2020, 1, 1) == moment, moment.date() == datetime.date(2020, 1, 1)]`;
    expect(await said(question([source]), [["day", {}]])).toEqual(["[true, true, true]"]);
  });

  test("is the function in its own source, else in all of them", async () => {
    const row = question([
      "def f():\n    return 0",
      "def f():\n    return 1",
      "def g(): return h() + 1",
      "def h(): return 2",
    ]);
    row.functions.push(row.functions.splice(2, 1)[0]);
    expect(
      await said(
        row,
        ["f__0", "f__1", "g"].map((name) => [name, {}]),
      ),
    ).toEqual(["0", "1", "3"]);
  });

  test("tells its failures as text, is cut short, and cannot reach the user's files", async () => {
    vi.stubEnv("TOOLHOP_TOOL_RESULT_CHAR_BUDGET", "300");
    const row = question(["import os, sys\ndef do(code):\n    return eval(code)"]);
    const codes = [
      "1 / 0",
      "sys.exit(3)",
      "os._exit(0)",
      `open(${JSON.stringify(tempFile("key", "secret"))}).read()`,
      "'x' * 999",
      "'x' * 10**7",
    ];
    const calls = [...codes.map((code) => ["do", { code }]), ["do", { other: 1 }], ["do", "[1]"]];
    expect(await said(row, calls)).toEqual([
      "Error: ZeroDivisionError: division by zero",
      "Error: SystemExit: 3",
      "Error: The tool ended with no result.",
      expect.stringContaining("FileNotFoundError"),
      expect.stringMatching(/^"x{299}\n.*701 characters left out/),
      expect.stringMatching(/^Error: The tool .*8 MiB/),
      expect.stringContaining("unexpected keyword argument 'other'"),
      expect.stringContaining("expected object"),
    ]);
  });
});

describe("what a row lacks is never the model's fault", () => {
  const hiding = (line) =>
    `def birth_year(name):\n    try:\n        ${line}\n    except Exception:\n        return "Bad name"`;

  test("a known library is a set-up error, with the command that installs it", async () => {
    const packages = barePython();
    const rows = [
      question([hiding("return pytz.utc")]),
      question([hiding("from dateutil import parser")], { id: 1 }),
    ];
    await expect(runToolhop(() => "", { rows })).rejects.toThrow(
      "python3 -m pip install python-dateutil pytz ",
    );
    python(`open(${JSON.stringify(join(packages, "pytz.py"))}, "w").write("utc = 'a stand-in'")`);
    expect(await said(rows[0], LOOK_UP.toolCalls)).toEqual(['"a stand-in"']);
  });

  test("any other fault leaves the row unscored, and --smoke-dataset finds it without running the row's code", async () => {
    barePython();
    const rows = [
      QUESTION,
      question([hiding("import json, atlantis")]),
      question([hiding("return format_date(name)")]),
      question(["def birth_year(:"]),
      question(["@missing\ndef birth_year(name): pass"]),
      question(["def birth_year(format_date): return format_date\nimport os\nos._exit(0)"]),
    ].map((row, id) => ({ ...row, id }));
    const { predictions, requests } = await runToolhop(inTurn(tagged(1815), LOOK_UP), { rows, limit: 5 });
    expect(predictions.slice(1).map(({ score, error }) => [score, error])).toEqual(
      ["need atlantis", "pip install babel", "defines birth_year", "birth_year does not load"].map(
        (reason) => [null, expect.stringContaining(reason)],
      ),
    );
    expect(requests).toHaveLength(2);
    const { result } = await teamtune("run", { task: "toolhop", data: rowsFile(rows), smokeDataset: true });
    expect(result.failing_gold.map(({ id }) => id)).toEqual(["1", "2", "3"]);
  });

  test("a row in another shape is refused", async () => {
    const rows = [{ ...QUESTION, functions: "def f(): pass" }];
    await expect(runToolhop(() => "", { rows })).rejects.toThrow(/Row 0 of .* has a bad functions/);
  });
});

test("a reflection is not shown the functions' code, though a change in it is noticed", async () => {
  const server = await startModelServer(({ system }) => (system ? tagged(1816) : "```\nLook it up.\n```"));
  const options = { task: "toolhop", method: "gepa", budget: 8, ...inOrderOn(server) };
  const tune = (row) => {
    const rows = range(8).map((id) => ({ ...row, id, question: `${row.question} (${id})` }));
    return optimize({ ...options, taskOptions: { data: rowsFile(rows) } });
  };
  await tune(QUESTION);
  const reflection = server.requests.find(({ system }) => !system).user;
  expect([reflection.includes(QUESTION.question), reflection.includes("def birth_year")]).toEqual([
    true,
    false,
  ]);
  await expect(tune({ ...QUESTION, functions: ["def birth_year(name): pass"] })).rejects.toThrow(/rows/);
});

test("with no sandbox, the variable must allow the data set's code", async () => {
  const bare = () => said(QUESTION, LOOK_UP.toolCalls, { taskOptions: { sandbox: "none" } });
  await expect(bare()).rejects.toThrow("TOOLHOP_ALLOW_DATASET_EXEC=1");
  vi.stubEnv("TOOLHOP_ALLOW_DATASET_EXEC", "1");
  expect(await bare()).toEqual(["1815"]);
});

describe("a reply with no tag gets one more call", () => {
  test("after nine calls and the closing one, with the work, no tools and temperature 0", async () => {
    const script = ({ user, tools }) => (user.includes("YOUR WORK") ? "1815" : tools ? LOOK_UP : "Hm.");
    const { result, requests } = await runToolhop(script, { temperature: 0.7 });
    expect([result.mean, requests.length, requests.at(-1).tools]).toEqual([1, 11, undefined]);
    expect(requests.at(-1)).toMatchObject({ temperature: 0, user: expect.stringContaining("Result: 1815") });
  });

  test("for each voter", async () => {
    const script = ({ user }) => (user.includes("YOUR WORK") ? tagged(1815) : "In 1815.");
    const { predictions } = await runToolhop(script, { topology: "independent", teamSize: 2 });
    expect(predictions[0].votes).toEqual([{ answer: "1815", members: [0, 1] }]);
  });

  test("in which a manager sees what it said before it stopped", async () => {
    const script = inTurn("It is 1815.", "TERMINATE", tagged(1815));
    const { requests } = await runToolhop(script, { topology: "centralized" });
    expect(requests[2].user).toMatch(/YOUR WORK SO FAR:\nIt is 1815/);
  });

  test.each([
    ["semi_structured", 1],
    ["structured_soft", 2],
  ])("unless the tag is where %s is read", async (communication, calls) => {
    const reply = `${REPORTS[communication].replace("Done.", tagged(1815))}That is all.`;
    const script = ({ user }) => (user.includes("YOUR WORK") ? tagged(1815) : reply);
    const { result, requests } = await runToolhop(script, {
      topology: "independent",
      teamSize: 2,
      communication,
    });
    expect([result.mean, requests.length]).toEqual([1, 2 * calls]);
  });
});

describe("the last tool result", () => {
  const wrongAfterLookUp = (request) => (resultsIn(request).length > 0 ? tagged(1816) : LOOK_UP);

  test("is recorded and shown in the feedback, and does not score", async () => {
    const { result, predictions } = await runToolhop(wrongAfterLookUp);
    expect(result).toMatchObject({ mean: 0, metrics: { answer_right: 0, gold_in_last_result: 1 } });
    expect(predictions[0].feedback).toContain('birth_year({"name":"Ada"}) gave 1815');
  });

  test("scores in a job under --preset paper", async () => {
    const server = await startModelServer(wrongAfterLookUp);
    const result = await optimize({
      task: "toolhop",
      taskOptions: { data: rowsFile(range(3).map((id) => ({ ...QUESTION, id }))) },
      splits: tempFile("splits.json", '{"train": [0], "validation": [1], "test": [2]}'),
      ...{ method: "identity", preset: "paper", ...inOrderOn(server) },
    });
    expect(result.baseline_mean).toBe(1);
  });

  test("is neither another agent's nor a delegate tool's", async () => {
    const delegate = { toolCalls: [["delegate_to_planner_worker", { instructions: "Is it 1815?" }]] };
    const script = inTurn(delegate, LOOK_UP, "Found it.", `${tagged(1816)}\nTERMINATE`);
    const { result, requests } = await runToolhop(script, {
      topology: "centralized",
      taskOptions: { scoring: "paper" },
    });
    expect([result.mean, resultsIn(requests.at(-1)).at(-1)]).toEqual([0, "1815"]);
  });
});
