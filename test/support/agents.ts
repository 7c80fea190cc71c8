import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import OpenAI from "openai";
import { readLines, tempFile } from "./files.ts";
import { oneRow } from "./one-row.ts";

export const clientOf = ({ baseUrl, apiKey }, options) =>
  new OpenAI({ baseURL: baseUrl, apiKey, ...options });

export async function chat(context, system, user = context.input, more = {}) {
  const messages = [
    { role: "system", content: system },
    { role: "user", content: user },
  ];
  return (await clientOf(context).chat.completions.create({ model: "any", messages, ...more })).choices[0]
    .message.content;
}

/** One row through a function of the user's. */
export const byFunction = (run, script = () => "42", { roles = { solver: "Solve it." }, ...options } = {}) =>
  oneRow(script, { team: { roles, run }, ...options });

/** A team file whose command is this Node program. It has `row`, and `ask(text)` for a call of the model. */
export function commandTeam(body, entries = {}) {
  const program = `
    import fs from "node:fs";
    const row = JSON.parse(fs.readFileSync(0, "utf8"));
    async function ask(content = row.input) {
      const response = await fetch(process.env.OPENAI_BASE_URL + "/chat/completions", {
        method: "POST",
        headers: { authorization: "Bearer " + process.env.OPENAI_API_KEY },
        body: JSON.stringify({ messages: [{ role: "system", content: row.prompts.solver }, { role: "user", content }] }),
      });
      return (await response.json()).choices[0].message.content;
    }
    const isFirstTry = () => !fs.existsSync("tried") && (fs.writeFileSync("tried", ""), true);
    ${body}`;
  const team = join(dirname(tempFile("agent.mjs", program)), "team.yaml");
  writeFileSync(
    team,
    JSON.stringify({ command: "node agent.mjs", roles: { solver: "Solve it." }, ...entries }),
  );
  return team;
}

export const recordsIn = (out) => readLines(out, "records.jsonl").map(({ record }) => record);

/** Collects the notices of some work. */
export function listener() {
  const notices = [];
  return { notices, onProgress: ({ kind, text }) => kind === "notice" && notices.push(text) };
}
