import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bareText } from "../src/optimizers/bare-text.ts";
import { lessonsIn } from "../src/optimizers/hivemind/lessons.ts";
import { blameIn } from "../src/optimizers/mapro/blame.ts";
import { ratingIn } from "../src/optimizers/mapro/judge.ts";
import { variantsIn } from "../src/optimizers/mapro/rewrites.ts";
import { INSTRUCTION_FORM, markedInstruction } from "../src/optimizers/marks.ts";
import { verdictIn } from "../src/optimizers/maspo/judge.ts";
import { promptIn } from "../src/optimizers/maspo/proposals.ts";
import { adviceIn } from "../src/optimizers/tavo/advice.ts";
import { rulesIn } from "../src/optimizers/tavo/overlay.ts";
import { markedSearch } from "./support/marked-search.ts";

const REFUSAL = "I'm sorry, but I can't assist with that request.";

describe.each([
  ["mamut_gepa", {}],
  ["mapro", { pool_size: 2, contexts: 1, max_rounds: 2 }],
  ["maspo", { max_depth: 1 }],
  ["hivemind", { max_cycles: 1 }],
  ["race", { max_examples: 0 }],
  ["tavo", { mode: "tavo-hybrid", patience: 1 }],
])("%s makes no prompt of", (method, set) => {
  test.each([
    ["a refusal", () => REFUSAL],
    ["a copy of the request", (request) => request],
    ["a copy that breaks off", (request) => request.slice(0, -10)],
  ])("%s", async (_, reply) => {
    const { server, seed_bundle, metadata } = await markedSearch({
      ...{ method, set, T: 1, budget: 12, topology: "sequential", teamSize: 2 },
      reflect: (_, request) => reply(request),
    });
    const seeds = Object.values(seed_bundle.roles);
    const systems = server.requests.flatMap(({ system }) => system ?? []);
    expect(systems.filter((system) => !seeds.some((seed) => system.includes(seed)))).toEqual([]);
    expect(systems.join()).not.toMatch(/sorry|current_prompt|TRUCE|Lessons/);
    expect(metadata.malformed_reflections).toBeGreaterThan(0);
  });
});

describe("a text that was asked for bare", () => {
  test.each([
    '**New prompt:** "Be brief."',
    "Here is the variant: Be brief.",
    "### Revised prompt\r\nBe brief.",
    "Sure! Here's the revised prompt:\n\n```text\nBe brief.\n```\n\nIt adds a rule.",
    "Here are 3 rules for the team:\n\n---\n\nBe brief.\n\n---\n\nLet me know if you need more!",
    "<current_prompt>\nBe brief.\n</current_prompt>\n<team_feedback>Expected: 42</team_feedback>",
  ])("is found in %j", (reply) => {
    expect(bareText(reply)).toBe("Be brief.");
  });

  test.each([
    "Your job: read the prompt: twice.",
    '"Yes" or "no"',
    "End with:\n```py\ncode\n```",
    "As an AI assistant, you add.",
  ])("loses nothing of %j", (text) => {
    expect([bareText(text), bareText(`\`\`\`\n${text}\n\`\`\``)]).toEqual([text, text]);
  });

  test.each(["Here are the rules:\nAdd.\nLet me know the sum.", "```py\nx = 1\n```\nWrite so.", REFUSAL])(
    "keeps the ways of the original %j",
    (original) => {
      const rewrite = original.replace(/\.\n|\.$/, ".\nCheck.\n").trim();
      expect(bareText(rewrite, original)).toBe(rewrite);
    },
  );

  test.each([REFUSAL, "Sure!", "New prompt:", "<new prompt>", "..."])("is not in %j", (reply) => {
    expect(bareText(reply)).toBeUndefined();
  });
});

describe("an instruction between marks", () => {
  const marked = (text) => `===BEGIN INSTRUCTION===\n${text}\n===END INSTRUCTION===`;

  test.each([
    [`Sure.\n${marked("Be brief.")}\n${marked("Be long.")}`, "Be brief."],
    [`The form is\n${marked("<new instruction>")}\nSo: ${marked("Be brief.")}`, "Be brief."],
    [marked("Write:\n```py\nx = 1\n```"), "Write:\n```py\nx = 1\n```"],
    [marked("```text\nBe brief.\n```"), "Be brief."],
    ["**=== Begin Instruction ===**\r\nBe brief.\r\n**=== End Instruction ===**", "Be brief."],
    ["===BEGIN INSTRUCTION===\nWrite:\n```py\nx = 1\n```", "Write:\n```py\nx = 1\n```"],
    [`${marked("")}\n\`\`\`\nOld.\n\`\`\`\nNow:\n\`\`\`\nNew.\n\`\`\`\n\`\`\`\nUnfinished`, "New."],
    ["Here:\n```\nWrite:\n```py\nx = 1\n```\nStop.\n```", "Write:\n```py\nx = 1\n```\nStop."],
    ["Write:\n```py\nx = 1\n```", undefined],
    [marked(""), undefined],
    [INSTRUCTION_FORM, undefined],
    ["Be brief.", undefined],
  ])("in %j is %j", (reply, instruction) => {
    expect(markedInstruction(reply)).toBe(instruction);
  });

  test("comes back whole", () => {
    const line = fc.oneof(fc.string(), fc.constantFrom("```", "```py", "===", "END INSTRUCTION"));
    fc.assert(
      fc.property(fc.array(line), (lines) => {
        const instruction = ["First.", ...lines, "Last."].join("\n");
        expect(markedInstruction(`Here it is.\n${marked(instruction)}\nGood luck.`)).toBe(instruction);
      }),
      { seed: 1 },
    );
  });
});

test.each([
  "1",
  " ",
  "\n",
  "*",
  "`",
  "-",
  '"',
  "{",
  "a",
  "```\n",
  "variant ",
  "blame ",
  "\nI hope",
  "<prompt>",
])("a megabyte of %j is read without a stall", (piece) => {
  const text = `${piece.repeat(2 ** 20 / piece.length)}\n!`;
  for (const read of [bareText, rulesIn, promptIn]) expect(read(text) ?? "!").toMatch(/!$/);
  expect([ratingIn({ text, ending: "done" }) ?? 1, variantsIn(text)]).toEqual([1, []]);
  for (const read of [markedInstruction, lessonsIn, verdictIn, adviceIn, blameIn])
    expect(read(text, [])).toBeUndefined();
});
