import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROMPTS_MATTER, writerIn } from "./advice-world.js";

// Made-up rows of the three tasks in the published tables 4 to 7, and a simulated model for them. It answers
// as in advice-world.js, and writes prompts for whichever method asks.

const lines = (count, record) =>
  Array.from({ length: count }, (_, n) => `${JSON.stringify(record(n))}\n`).join("");

/** Returns what `--data` is to be. */
export function writeMadeUpRows(folder, count) {
  const files = {
    "hotpotqa.jsonl": (n) => ({
      id: `h${n}`,
      question: `question-${n}; Where was the founder born?`,
      answer: `Port ${n}`,
      context: { title: ["Founder"], sentences: [[`She was born in Port ${n}.`]] },
    }),
    "lcb.jsonl": (n) => ({
      question_id: `l${n}`,
      question_content: `question-${n}; Add ${n} to the input.`,
      starter_code: "",
      difficulty: "easy",
      platform: "atcoder",
      private_test_cases: JSON.stringify([{ input: "1\n", output: `${n + 1}\n` }]),
      metadata: "{}",
    }),
    "bfcl/BFCL_v3_simple.json": (n) => ({
      id: `simple_${n}`,
      question: [[{ role: "user", content: `question-${n}; Dim the lamp to ${n}.` }]],
      function: [
        {
          name: "dim",
          description: "Dims.",
          parameters: { type: "dict", properties: { level: { type: "integer" } }, required: ["level"] },
        },
      ],
    }),
    "bfcl/possible_answer/BFCL_v3_simple.json": (n) => ({
      id: `simple_${n}`,
      ground_truth: [{ dim: { level: [n] } }],
    }),
  };
  for (const [path, record] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), lines(count, record));
  }
  return folder;
}

const ANSWERS = {
  Where: (n) => `Answer: Port ${n}`,
  Add: (n) => `\`\`\`python\nprint(int(input()) + ${n})\n\`\`\``,
  Dim: (n) => `\`\`\`json\n[{"dim": {"level": ${n}}}]\n\`\`\``,
};

export async function madeUpModel() {
  const methods = readdirSync(new URL("writers", import.meta.url)).map((file) => file.replace(/\.js$/, ""));
  const writers = await Promise.all(methods.map((method) => writerIn(PROMPTS_MATTER, method)));
  return (request) => {
    const written = writers.map((write) => write(request)).find((reply) => reply !== undefined);
    if (written !== undefined) return written;
    const heard = request.messages.map(({ content }) => content).join("\n");
    const [, row = 0, verb = "Where"] = heard.match(/question-(\d+); (Where|Add|Dim)/) ?? [];
    const advice = [...new Set(heard.match(/Always check the \w+ twice\./g))].join(" ");
    return `${advice}\n${ANSWERS[verb](PROMPTS_MATTER.isRight({ row, heard, seed: request.seed }) ? row : 999)}`;
  };
}
