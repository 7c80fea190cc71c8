import type { Message, ToolSpec } from "../model/types.ts";
import type { Reply } from "../tasks/transcript.ts";
import { defineTopology } from "./topology.ts";

/** What a user's program gets for one row. It holds no gold answer. */
export interface AgentContext {
  /** The row's input. For a data file it is text. */
  // biome-ignore lint/suspicious/noExplicitAny: only the task knows its type.
  input: any;
  /** The same as the task would put it to a model. */
  messages: Message[];
  /** The prompt of each role, to be used as it is. */
  prompts: Record<string, string>;
  /** The form in which the task wants its answer. */
  contract: string;
  /** The task's tools. A POST of the arguments to `<baseUrl>/tools/<name>` runs one, and gives `{ result }`. */
  tools: ToolSpec[];
  /** For an OpenAI client. The key holds for this row alone. */
  baseUrl: string;
  apiKey: string;
  /** Aborted once the answer is no longer waited for. */
  signal: AbortSignal;
}

/** Gives the answer: a text, or any value that JSON can hold. */
export type AgentFunction = (context: AgentContext) => unknown;

export type OwnProgram = { place: string } & (
  | { run: AgentFunction }
  | { command: string[]; folder: string; env: Record<string, string> }
);

/** Stands for a user's program, whose real flow is unknown, in estimates and in what optimizers are told. */
export const programTopology = defineTopology({
  name: "program",
  summary: "A program calls the roles as it sees fit, and makes the answer from their replies.",
  sizes: { min: 1, max: 100, usual: 1 },
  rolesFault(roles) {
    const role = roles.find(({ members, notes }) => (members ?? notes) !== undefined);
    return role && `${role.name} can have neither members nor notes, since the program decides what is sent`;
  },
  async run(team, turn) {
    const replies: Reply[] = [];
    for (const agent of team.agents) replies.unshift(await turn(agent, team.opening));
    return { replies };
  },
});
