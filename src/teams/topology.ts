import { sum } from "../base/lists.ts";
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
  /** Its reply may be submitted too, so it is given the task's contract. */
  answers?: boolean;
  /** Fixed text that ends its system prompt, where no optimizer can edit it. */
  notes?: string;
  /** The names of its tools. Without a list it has them all. */
  tools?: readonly string[];
  /** The most model calls in one turn that may ask for tools. */
  maxCalls?: number;
}

export interface Agent {
  name: string;
  role: Role;
  /** Whether it has the task's contract. */
  answers: boolean;
  /** Switched off by an optimizer. Its turns call no model, and give an empty reply. */
  masked: boolean;
}

/** A team as it meets one row. It holds no gold answer. */
export interface Team {
  /** In the order of their roles. */
  agents: readonly Agent[];
  /** The agents of one role. */
  members(role: string): Agent[];
  /** The first of them. */
  agent(role: string): Agent;
  /** The task's own messages for this row. */
  opening: Message[];
  /** The same as one text. */
  task: string;
  rounds: number;
  /** A reply as its receiver should read it, in the team's message format. The transcript notes who got it. */
  handoff(reply: Reply, to: Agent): string;
  /** Notes in the transcript that an agent gave another something that is no report, such as an instruction. */
  told(from: Agent, to: Agent): void;
  /** Whether a reply marks an answer as such, where a remark might merely pass for a bare one. */
  isFinal(reply: Reply): Promise<boolean>;
}

export interface TurnOptions {
  /** Offered beside the role's own tools. */
  tools?: readonly Tool[];
  /** The most model calls that may ask for tools. */
  maxCalls?: number;
  /** Whether one more call asks for an answer when those run out. It does unless this is false. */
  closingCall?: boolean;
  /** False for a turn in which an agent that answers is not to answer yet. */
  contract?: boolean;
  /** Labels for the transcript. */
  phase?: string;
  round?: number;
  /** A reply of the form that is asked for. It stands in for the model's in `--dry-run` and `prompts show`. */
  sampleReply?: string;
}

/** Lets an agent read a text or a conversation, and work until it has replied. */
export type Turn = (
  agent: Agent,
  messages: string | readonly Message[],
  options?: TurnOptions,
) => Promise<Reply>;

export interface Outcome {
  /** The replies that may be submitted. With none, the row scores 0. */
  replies: readonly Reply[];
  /** Submit the first of them that holds an answer, which is the default, or the answer that most of them hold. */
  submit?: "first" | "vote";
  /** Why the team stopped. */
  stopReason?: string;
  /** Why there is no reply, in words that help a model to write a better prompt. */
  feedback?: string;
}

/** A way for agents to work together. It knows no task, model or framework. */
export interface TopologyDefinition {
  name?: string;
  /** One sentence, which the seed prompts quote. */
  summary: string;
  /**
   * A list names the roles that `run` needs, and a team file must have just those. A function gives the
   * roles at each size, for teams that bring none of their own. Without either, those get generic roles.
   */
  roles?: readonly Role[] | ((size: number) => Role[]);
  sizes?: { min: number; max: number; usual: number };
  /**
   * Who always has the contract: the last agent that is not masked (the default), the first, which then
   * cannot be masked, or all, which then work apart.
   */
  answeredBy?: "last" | "first" | "all";
  /** How many rounds it has, unless the user says otherwise. */
  rounds?: number;
  /** Fixed text that ends an agent's system prompt. */
  notes?(agent: Agent, agents: readonly Agent[]): string | undefined;
  /** Why these roles, from a team file, will not do. */
  rolesFault?(roles: readonly Role[]): string | undefined;
  run(team: Team, turn: Turn): Promise<Outcome>;
}

export function defineTopology(topology: TopologyDefinition): TopologyDefinition {
  return topology;
}

export function isActive({ masked }: Agent): boolean {
  return !masked;
}

export function seatsOf(roles: readonly Pick<Role, "members">[]): number {
  return sum(roles.map(({ members = 1 }) => members));
}
