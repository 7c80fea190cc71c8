import { parquetWriteBuffer } from "hyparquet-writer";
import Papa from "papaparse";
import { run } from "teamtune";
import { range } from "../../src/base/lists.ts";
import { isolateHub, startDataHub } from "./data-hub.ts";
import { readLines, tempDir, tempFile } from "./files.ts";
import { subtasksFor } from "./golden.ts";
import { startModelServer } from "./model-server.ts";

export { TOPOLOGIES } from "./golden.ts";

const text = (name, repetition_type = "OPTIONAL") => ({
  name,
  type: "BYTE_ARRAY",
  converted_type: "UTF8",
  repetition_type,
});
const list = (name) => [
  { name, converted_type: "LIST", repetition_type: "OPTIONAL", num_children: 1 },
  { name: "list", repetition_type: "REPEATED", num_children: 1 },
];
/** As Arrow lays out a struct of lists. */
const CONTEXT_SCHEMA = [
  { name: "context", repetition_type: "OPTIONAL", num_children: 2 },
  ...[...list("title"), text("element")],
  ...[...list("sentences"), ...list("element"), text("element")],
];

function parquet(records) {
  const names = Object.keys(records[0]).filter(
    (name) => name === "context" || typeof records[0][name] === "string",
  );
  const fields = names.flatMap((name) => (name === "context" ? CONTEXT_SCHEMA : text(name)));
  const columnData = names.map((name) => ({ name, data: records.map((record) => record[name]) }));
  return Buffer.from(
    parquetWriteBuffer({ columnData, schema: [{ name: "schema", num_children: names.length }, ...fields] }),
  );
}

/** For each task: its place on the Hub, invented record number n, and what a right and a wrong reply look like. */
export const BENCHMARKS = {
  gpqa: {
    hub: ["Idavidrein/gpqa", "633f5ee89ab8ad4522a9f850766b73f62147ffdd", "gpqa_diamond.csv"],
    pack: (records) => Papa.unparse(records, { newline: "\n" }),
    record: (n, gold = "quartz") => ({
      "Pre-Revision Question": "Unused?",
      Question: `Invented question ${n}: which mineral?`,
      "Correct Answer": gold,
      "Incorrect Answer 1": "talc",
      "Incorrect Answer 2": "mica",
      "Incorrect Answer 3": "jade",
      "High-level domain": "Chemistry",
    }),
    question: (record) => record.Question,
    right: (record, message) => `Answer: ${message.split(`) ${record["Correct Answer"]}`)[0].at(-1)}`,
    wrong: (_, message) => `Answer: ${message.split(") talc")[0].at(-1)}`,
  },
  math: {
    hub: [
      "qwedsacf/competition_math",
      "e839825f9ec5c6cfa585c654a59610969ec13993",
      "data/train-00000-of-00001-7320a6f3aba8ebd2.parquet",
    ],
    pack: parquet,
    record: (n, gold = `\\frac{${n}}{7}`) => ({
      problem: `Invented question ${n}: find $x$.`,
      level: "Level 5",
      type: "Precalculus",
      solution: `Not \\boxed{0}, but $\\boxed{${gold}}$.`,
    }),
    question: (record) => record.problem,
    right: (record) => record.solution,
    wrong: () => "\\boxed{-987654}",
  },
  hotpotqa: {
    hub: [
      "hotpotqa/hotpot_qa",
      "1908d6afbbead072334abe2965f91bd2709910ab",
      "distractor/validation-00000-of-00001.parquet",
    ],
    pack: parquet,
    options: { wikipedia: "offline" },
    record: (n, gold = `Port ${n}`) => ({
      id: `h${n}`,
      question: `Invented question ${n}: where was the founder of Quill & Ink born?`,
      answer: gold,
      type: "bridge",
      level: "hard",
      context: {
        title: ["Quill &amp; Ink", "Zoë Marsh"],
        sentences: [
          ["Quill & Ink is a press.", " It prints maps.", " Zoë Marsh founded it."],
          [`Zoë Marsh was born in Port ${n}.`],
        ],
      },
    }),
    question: (record) => record.question,
    right: (record) => `I looked it up.\nAnswer: ${record.answer}`,
    wrong: () => "Answer: Atlantis",
  },
  gsm8k: {
    hub: ["openai/gsm8k", "740312add88f781978c0658806c59bc2815b9866", "main/test-00000-of-00001.parquet"],
    pack: parquet,
    record: (n, gold = `${n + 1},000`) => ({
      question: `Invented question ${n}: how many pears?`,
      answer: `There are <<${n + 1}*1000=${n + 1}000>>${gold} pears.\n#### ${gold}`,
    }),
    question: (record) => record.question,
    right: (record) => `Answer: ${record.answer.split("#### ")[1].replaceAll(",", "")}`,
    wrong: () => "Answer: -987654",
  },
};

export const invented = (task, count) => range(count).map((n) => BENCHMARKS[task].record(n));
export const jsonLines = (records, name = "rows.jsonl") =>
  tempFile(name, records.map((record) => JSON.stringify(record)).join("\n"));

/** A loopback Hub that has these records at the task's pinned commit, in the file's own format. */
export function serveOnHub(task, records) {
  const { hub, pack } = BENCHMARKS[task];
  const [repo, commit, file] = hub;
  isolateHub();
  return startDataHub(repo, { [commit]: { "README.md": "A card", [file]: pack(records) } });
}

/** Runs a benchmark against a simulated model. A `task` among the options stands in for the built-in one. */
export async function runBenchmark(name, script, { taskOptions, ...options } = {}) {
  const server = await startModelServer(script);
  const notices = [];
  const result = await run({
    task: name,
    taskOptions: { ...BENCHMARKS[name].options, ...taskOptions },
    model: "simulated",
    baseUrl: server.url,
    out: tempDir(),
    cache: false,
    onProgress: (progress) => progress.kind === "notice" && notices.push(progress.text),
    ...options,
  });
  const predictions = readLines(result.out, "predictions.jsonl");
  return { result, predictions, requests: server.requests, notices: notices.join("\n") };
}

/** A script that finds the record that it is asked about, and gives the `right` or the `wrong` reply. */
export function replying(task, records, kind) {
  const { question, [kind]: reply } = BENCHMARKS[task];
  return ({ messages, user }) => {
    const message = messages[1].content;
    const record = records.find((candidate) => message.includes(question(candidate).trim()));
    return subtasksFor({ user }) ?? `${reply(record, message)}\nTERMINATE`;
  };
}

/** The prediction for each [reply, gold]. */
export async function scored(task, pairs) {
  const data = jsonLines(pairs.map(([, gold], n) => BENCHMARKS[task].record(n, gold)));
  const script = ({ user }) => pairs[/Invented question (\d+)/.exec(user)[1]][0];
  return (await runBenchmark(task, script, { taskOptions: { data } })).predictions;
}

/** Has a simulated model make these calls on one row, and gives what each tool said. */
export async function toolResults(task, toolCalls, { taskOptions, ...options } = {}) {
  const script = ({ messages }) => (messages.at(-1).role === "tool" ? "Answer: none" : { toolCalls });
  const ran = await runBenchmark(task, script, {
    taskOptions: { data: jsonLines(invented(task, 1)), ...taskOptions },
    ...options,
  });
  const said = ran.requests.at(-1).messages.filter(({ role }) => role === "tool");
  return { ...ran, said: said.map(({ content }) => content) };
}

export async function calculated(expressions) {
  return (
    await toolResults(
      "math",
      expressions.map((expression) => ["calculator", { expression }]),
    )
  ).said;
}
