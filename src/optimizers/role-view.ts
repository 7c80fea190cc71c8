import { asText, clip } from "../base/text.ts";
import type { Row } from "../data/row.ts";
import { callsOf } from "../model/types.ts";
import type { Search } from "../protocol/search.ts";
import type { RolloutRecord } from "../rollout/record.ts";

const TRACE_CHARS = { output: 2000, messages: 3000 };
const COMPACT_CHARS = { field: 4000, answer: 6000, trace: 3000, votes: 1000, toolCall: 600 };
const COMPACT_TOOL_CALLS = 2;

/** What one role did in a rollout, for a model to learn from. It shows the whole row, gold answer included. */
export function roleView(
  { task, team }: Pick<Search, "task" | "team">,
  role: string,
  row: Row,
  record: RolloutRecord,
) {
  const own = record.messages.filter(({ team_role }) => team.allRoles.length === 1 || team_role === role);
  const toolCalls = own.flatMap(callsOf);
  const trace = [
    `role: ${role}`,
    `status: ${record.status}`,
    `score: ${record.score}`,
    `final output: ${clip(record.final_output, TRACE_CHARS.output)}`,
    `messages: ${clip(JSON.stringify(own.map(({ team_role: _, ...message }) => message)), TRACE_CHARS.messages)}`,
    ...(record.error ? [`error: ${record.error}`] : []),
  ].join("\n");
  const outputs = {
    answer: record.final_output,
    tool_calls: toolCalls.map((call) => call.function),
    winner: record.winner,
    vote_summary: JSON.stringify(record.votes),
    agent_trace: trace,
  };
  if (!isCompact(task.name)) {
    return {
      task_instance: wholeRow(row),
      outputs: { ...outputs, runner_score: record.score, runner_status: record.status },
      scoringAids: { predicted_answer: record.answer },
    };
  }
  return {
    task_instance: {
      id: row.id,
      input: clipFields(row.input),
      gold: clip(asText(row.gold), COMPACT_CHARS.field),
    },
    outputs: {
      answer: clip(outputs.answer, COMPACT_CHARS.answer),
      tool_calls: outputs.tool_calls
        .slice(0, COMPACT_TOOL_CALLS)
        .map((call) => ({ ...call, arguments: clip(call.arguments, COMPACT_CHARS.toolCall) })),
      winner: outputs.winner,
      vote_summary: clip(outputs.vote_summary, COMPACT_CHARS.votes),
      agent_trace: clip(trace, COMPACT_CHARS.trace),
    },
  };
}

export function wholeRow({ id, input, gold }: Row) {
  return { id, input, gold };
}

function isCompact(taskName: string): boolean {
  const names = process.env.REFLECTION_COMPACT_DATASETS ?? "lcb";
  return names.split(",").some((name) => name.trim() === taskName);
}

function clipFields(input: unknown): unknown {
  const clipped = (value: unknown) => (typeof value === "string" ? clip(value, COMPACT_CHARS.field) : value);
  if (typeof input !== "object" || input === null) return clipped(input);
  return Object.fromEntries(Object.entries(input).map(([key, value]) => [key, clipped(value)]));
}
