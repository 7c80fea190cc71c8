import type { Usage } from "../model/usage.ts";
import type { TranscriptMessage } from "../tasks/transcript.ts";

/** One row run through one team, and scored. */
export interface RolloutRecord {
  example_id: string;
  request_seed: number;
  /** `unscored` when the task's own code failed on this row. */
  status: "success" | "semantic_failure" | "unscored";
  /** Null when unscored. Such a row is left out of both sides of every comparison. */
  score: number | null;
  feedback: string;
  /** As the task's scorer gave them. */
  metrics?: Record<string, number>;
  details?: Record<string, unknown>;
  /** What the task extracted; null when it found nothing. */
  answer: unknown;
  /** The reply that was submitted. */
  final_output: string;
  /** `done`, `cut_off`, `call_limit`, `refused`, or a reason of the topology's own. */
  stop_reason: string;
  /** The member whose answer won the vote. */
  winner: number | null;
  votes: { answer: unknown; members: number[] }[];
  messages: TranscriptMessage[];
  /** The team's own. */
  usage: Usage;
  usage_by_role: Record<string, Usage>;
  judge_usage: Usage;
  /** Where an endpoint made us change a request of this row, or gave cause for doubt. */
  notices: string[];
  latency_seconds: number;
  error: string | null;
}
