import type { Message } from "../model/types.ts";
import type { Tool } from "../tasks/tool.ts";
import type { Reply } from "../tasks/transcript.ts";

/** A place in a team. It has one prompt, however many members share it. */
export interface Role {
  name: string;
  /** One line on what the role does. */
  job: string;
  /** Members of one role work apart, each with its own workspace. */
  members?: number;
  /** Its reply may be submitted, so it is given the task's contract. */
  answers?: boolean;
  /** Fixed text that ends its system prompt, where no optimizer can edit it. */
  notes?: string;
}

export interface Agent {
  name: string;
  role: Role;
  system: string;
}

/** A team as it meets one row. It holds no gold answer. */
export interface Team {
  agents: readonly Agent[];
  /** The task's own messages for this row. */
  opening: Message[];
  /** The same as one text. */
  task: string;
  /** Whether a reply marks an answer as such, where a remark might merely pass for a bare one. */
  isFinal(reply: Reply): Promise<boolean>;
}

export interface TurnOptions {
  /** Offered beside the task's own tools. */
  tools?: readonly Tool[];
  /** The most model calls that may ask for tools. */
  maxCalls?: number;
  /** Whether one more call asks for an answer when those run out. It does unless this is false. */
  closingCall?: boolean;
}

/** Lets an agent read `messages` and work until it has replied. A framework supplies it. */
export type Turn = (agent: Agent, messages: readonly Message[], options?: TurnOptions) => Promise<Reply>;

export interface Outcome {
  /** The replies that may be submitted. */
  replies: readonly Reply[];
  /** Submit the first of them that holds an answer, or the answer that most of them hold. */
  submit: "first" | "vote";
  /** Why the team stopped, if not because it was done. */
  stopReason?: string;
}

/** A way for agents to work together. It knows no task, model or framework. */
export interface Topology {
  summary: string;
  sizes: { min: number; max: number; usual: number };
  roster(size: number): Role[];
  run(team: Team, turn: Turn): Promise<Outcome>;
}
