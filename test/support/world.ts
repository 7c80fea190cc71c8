import { createHash } from "node:crypto";
import { tempDir, tempFile } from "./files.ts";
import { startModelServer } from "./model-server.ts";

// A simulated world in which prompts matter. Row n asks "question-n;" and is of kind n mod 4. The
// simulated model answers a row when its prompt holds the rule for that kind, and otherwise by luck.

const KINDS = 4;
const hash = (text) => createHash("sha256").update(text).digest("hex");

export const inputOf = (number) => `question-${number};`;
export const goldOf = (number) => `gold${hash(`${number}`).slice(0, 8)}`;
export const numbersIn = (text) => [...text.matchAll(/question-(\d+);/g)].map((match) => Number(match[1]));
export const ALL_RULES = Array.from({ length: KINDS }, (_, kind) => `rule-${kind}`).join(" ");

export const worldRows = (count) =>
  Array.from({ length: count }, (_, index) => ({
    id: `${index + 1}`,
    input: inputOf(index + 1),
    gold: goldOf(index + 1),
  }));

export const worldFile = (count) =>
  tempFile(
    "world.csv",
    ["text,label", ...worldRows(count).map(({ input, gold }) => `${input},${gold}`)].join("\n"),
  );

export function worldModel({ system, user, messages, seed }) {
  const luck = Number.parseInt(hash(`${seed}`).slice(0, 6), 16);
  if (system === undefined) {
    // A reflection: it keeps the rules that it is shown, and adds the one for the first row that lacks it.
    const known = user.match(/rule-\d/g) ?? [];
    const missing = numbersIn(user)
      .map((number) => `rule-${number % KINDS}`)
      .find((rule) => !known.includes(rule));
    const instruction = `Follow ${[...new Set([...known, missing ?? "them"])].join(" ")}.`;
    return {
      text: user.includes("<instruction>") ? instruction : `\`\`\`\n${instruction}\n\`\`\``,
      delayMs: luck % 5,
    };
  }
  const [number] = numbersIn(messages[1].content);
  const right = `${system} ${user}`.includes(`rule-${number % KINDS}`) || luck % 10 === 0;
  const rules = system.match(/rule-\d/g) ?? [];
  const text = system.includes("PROTECTED")
    ? `Answer: ${right ? goldOf(number) : "unsure"}`
    : `Use ${rules.join(" ")}`;
  return { text, delayMs: luck % 5 };
}

/** A server for the world, and the options of a job on it. The cache is off, so the server sees every call. */
export async function world(rows = 80, script = worldModel) {
  const server = await startModelServer(script);
  return {
    server,
    options: { task: worldFile(rows), model: "simulated", baseUrl: server.url, out: tempDir(), cache: false },
  };
}
