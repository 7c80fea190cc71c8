import { groupBy, sum } from "../base/lists.ts";
import type { Message } from "../model/types.ts";
import { totalUsage } from "../model/usage.ts";
import { openingText } from "../tasks/task.ts";
import type { RolloutRecord } from "./record.ts";

export type Transcript = ReturnType<typeof transcriptByTurn>;

/** A record for a reader: who said what to whom, and what each role took. */
export function transcriptByTurn(record: RolloutRecord) {
  const { example_id, messages, turns = [], answer, score, feedback } = record;
  const written = messages.flatMap(({ source: _, team_role, ...message }): Message[] =>
    team_role ? [message] : [],
  );
  const roles = [...groupBy(turns, ({ role }) => role)].map(([role, own]) => {
    const { model_calls, total_tokens } = record.usage_by_role[role] ?? totalUsage([]);
    return {
      role,
      turns: own.length,
      model_calls,
      total_tokens,
      seconds: Math.round(1000 * sum(own.map(({ seconds }) => seconds))) / 1000,
    };
  });
  return {
    id: example_id,
    task: openingText(messages.filter(({ team_role }) => !team_role)),
    turns: turns.map(({ message_count, ...turn }) => ({
      ...turn,
      messages: written.splice(0, message_count),
    })),
    ...{ roles, answer, score, feedback },
  };
}
