import { createHash } from "node:crypto";
import { optimize, run } from "teamtune";
import { expect, test } from "vitest";
import { readLines } from "./files.ts";
import { inOrderOn, startModelServer } from "./model-server.ts";

const TEAMS = [
  "independent",
  "sequential",
  "centralized",
  "decentralized",
  "fan_out_fan_in",
  "iterative_refinement",
];
export const TOPOLOGIES = ["single", ...TEAMS];
export const FORMATS = ["freeform", "semi_structured", "structured_soft"];

export const cells = ({ topologies = TOPOLOGIES, sizes = [2, 4, 8, 10], formats = FORMATS } = {}) =>
  topologies.flatMap((topology) =>
    topology === "single"
      ? [{ topology }]
      : formats.flatMap((communication) => sizes.map((teamSize) => ({ topology, teamSize, communication }))),
  );

export const REPORTS = {
  semi_structured:
    "[STATUS]\ncompleted\n[SUMMARY]\nDone.\n[EVIDENCE_OR_TESTS]\nChecked.\n[CONFIDENCE]\nhigh, it is plain\n[NEXT]\nRead on.\n\n",
  structured_soft:
    'JSON_REPORT:\n{"status": "completed", "summary": "Done.", "confidence": "high", "next": "Read on.", "payload": {}}\nEND_JSON_REPORT\n\n',
};

/** What a coordinator must say for its team to go on, if that is what it is asked. */
export const subtasksFor = ({ user }) =>
  user.includes('{"subtasks"') ? user.slice(user.indexOf('{"subtasks"')) : undefined;

/** A simulated model that plays its part in any built-in topology. The request's seed decides its slips. */
export const scriptedTeam =
  (answer, toolCall) =>
  ({ system, user, messages, tools = [], seed }) => {
    if (system === undefined) return "```\nThink it through.\n```";
    const names = tools.map((tool) => tool.function.name);
    const delegates = names.filter((name) => name.startsWith("delegate_to_"));
    if (delegates.length > 0 && !messages.some(({ role }) => role === "tool")) {
      return {
        toolCalls: [...new Set([delegates[0], delegates.at(-1)])].map((name) => [
          name,
          { instructions: "Do your part." },
        ]),
      };
    }
    if (names.includes(toolCall?.[0]) && seed % 4 === 0) return { toolCalls: [toolCall] };

    const format = system.includes("JSON_REPORT")
      ? "structured_soft"
      : system.includes("[STATUS]") && "semi_structured";
    const report = (seed % 2 === 0 && REPORTS[format]) || "";
    if (subtasksFor({ user })) return report + subtasksFor({ user });
    if (user.includes('{"passed": <'))
      return `${report}{"passed": ${user.includes("Revised.")}, "feedback": "Check it."}`;
    if (!system.includes("PROTECTED")) return `${report}A note.`;
    const revised = user.includes("YOUR DRAFT") ? "Revised.\n" : "";
    return `${report}${revised}${seed % 7 === 0 ? "No\nidea." : answer}${system.includes("TERMINATE") ? "\nTERMINATE" : ""}`;
  };

/**
 * Pins cells in `golden/<name>.txt` beside the test; `npm run golden` records them again. A cell has its outcome, a digest of
 * all its requests, and each line of them that no earlier cell of the file has. With a `method` it is a whole job.
 */
export function golden(name, options, grid, script) {
  test(`golden cells: ${name}`, async () => {
    const server = await startModelServer(script);
    const seen = new Set();
    const pages = [];
    for (const cell of grid) {
      server.requests.length = 0;
      const given = typeof options === "function" ? options() : options;
      const all = {
        ...inOrderOn(server),
        ...given,
        ...cell,
      };
      const outcome = all.method
        ? jobOutcome(await optimize(all))
        : rowOutcome(await run({ ...all, limit: 1 }));
      // Members that work at once may arrive in any order.
      const bodies = server.requests
        .map(({ body }) => JSON.stringify(body))
        .sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
      const digest = createHash("sha256").update(bodies.join("\n")).digest("hex").slice(0, 12);
      const fresh = bodies
        .flatMap((body) => linesOf(JSON.parse(body)))
        .filter((line) => seen.size < seen.add(line).size);
      pages.push(
        [
          `## ${Object.values(cell).join(" ")}: ${bodies.length} requests, ${digest}`,
          ...outcome,
          ...fresh,
        ].join("\n"),
      );
    }
    await expect(`${pages.join("\n\n")}\n`).toMatchFileSnapshot(`golden/${name}.txt`);
  });
}

function rowOutcome({ out, transcript: { turns, answer, score } }) {
  const [row] = readLines(out, "predictions.jsonl");
  const receivers = (to) => (to.length > 2 ? `>(${to.length})` : to.length > 0 ? `>${to}` : "");
  const reports = row.communication_format
    ? `, ${row.communication_report_ok_count}/${row.communication_report_total} reports valid`
    : "";
  return [
    `score ${score}, answer ${JSON.stringify(answer)}, ${row.stop_reason}${reports}`,
    `turns ${turns.map(({ agent, to }) => agent + receivers(to)).join(" ")}`,
  ];
}

function jobOutcome({ verdict, baseline_mean, deployed_mean, charged, stop_reason }) {
  return [`${verdict}, ${baseline_mean} to ${deployed_mean}, ${charged} charged, ${stop_reason}`];
}

function linesOf({ messages, tools = [] }) {
  return [
    ...messages.flatMap(({ role, content }) =>
      (content ?? "").split("\n").flatMap((line) => (line ? `  ${role}| ${line}` : [])),
    ),
    ...tools.map((tool) => `  offer| ${tool.function.name}: ${tool.function.description}`),
  ];
}
