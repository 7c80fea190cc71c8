import type { Completion, Message, ToolSpec } from "../model/types.ts";
import type { Tool } from "../tasks/tool.ts";
import type { Reply } from "../tasks/transcript.ts";
import type { Agent } from "../teams/topology.ts";

/** One agent's turn, with all that it may use. */
export interface TurnRequest {
  agent: Agent;
  system: string;
  messages: readonly Message[];
  tools: readonly Tool[];
  maxCalls: number;
  closingCall: boolean;
  /** The only way to the model. It adds the seed and the decoding, and counts the usage. */
  complete(messages: Message[], tools: ToolSpec[]): Promise<Completion>;
}

/** What runs an agent's tool loop. */
export type Framework = (request: TurnRequest) => Promise<Reply>;
