import type { z } from "zod";
import { SetupError } from "../base/errors.ts";
import type { Awaitable } from "../base/lists.ts";
import { asText, fold } from "../base/text.ts";
import type { Row } from "../data/row.ts";
import type { LoadContext } from "../data/source.ts";
import type { Splits } from "../data/splits.ts";
import type { Message, ToolCall } from "../model/types.ts";
import { ANSWER_CONTRACT, answerLine, extractAnswer } from "./answer-line.ts";
import { oneLineFault, scoreExact } from "./scorers/exact.ts";
import type { Tool, ToolLabel } from "./tool.ts";
import type { Reply, TranscriptMessage } from "./transcript.ts";

/** What one row's agents work with. Members that work apart get one each. */
export interface Workspace {
  tools?: readonly Tool[];
  /**
   * For a task whose answer is a tool call. An agent that calls one of the workspace's tools, offered or not, ends
   * its turn: nothing is run, and this text stands for the calls at the end of its reply. So does any call of
   * an agent that has no other tools.
   */
  callsAsText?(calls: readonly ToolCall["function"][]): string;
  /** The work so far that no reply shows, such as a diff. It is handed on with the replies of those who did it. */
  describeChanges?(): Awaitable<string>;
  close?(): Awaitable<void>;
}

export interface Score {
  /** From 0 to 1. */
  score: number;
  /** Why, in words that help a model to write a better prompt. */
  feedback?: string;
  /** Further measures from 0 to 1, such as `f1`. A run gives the mean of each; a row without it counts as 0. */
  metrics?: Record<string, number>;
  /** Anything else to keep with the row's record. */
  details?: Record<string, unknown>;
}

export interface TaskContext<Options = Record<string, unknown>> {
  /** The task's own options, as `load` got them. */
  options: Options;
  /** Aborted when the work is interrupted. */
  signal: AbortSignal;
}

export interface ScoreContext<Options = Record<string, unknown>> extends TaskContext<Options> {
  /** The reply that the answer was taken from. */
  reply: Reply;
  transcript: readonly TranscriptMessage[];
  /**
   * Asks the judge model, at temperature 0 and with a new seed each time. An outage pauses the work,
   * and a refusal throws, which leaves the row unscored.
   */
  judge(prompt: string): Promise<{ text: string; ending: "done" | "cut_off" }>;
}

/** Only `load` is required. The rest defaults to what a data file gets. */
export interface TaskDefinition<
  Input = unknown,
  Gold = unknown,
  Answer = unknown,
  Options extends z.ZodObject = z.ZodObject,
  Space extends Workspace = Workspace,
> {
  name?: string;
  /** One line for `teamtune list`. */
  summary?: string;
  /**
   * The task's own options. Each is also a flag: `maxRows` is `--max-rows`. Work resumes only if they are
   * the same, but for those with `.meta({ affectsScores: false })`, such as a path.
   */
  options?: Options;
  /** The options that differ in a job under `--preset paper`. The result names them. */
  paperOptions?: Partial<z.input<Options>>;
  load(options: z.output<Options>, context: LoadContext): Awaitable<readonly Row<Input, Gold>[]>;
  /** Fixed lists of row ids. */
  splits?: Splits<readonly string[]>;
  /** The lists of `--splits paper`. */
  paperSplits?(context: LoadContext): Awaitable<Splits<readonly string[]>>;
  /** The task's team: a file, or what `defineTeam` gives. Paths start from the folder of the task's module. */
  team?: string | object;
  /** What the team is to do. Every role's seed prompt starts with it. */
  prompt?: string;
  /** `hasTools` says that every agent is offered the row's tools, so the message need not describe them. */
  message?(input: Input, team?: { hasTools: boolean }): string | Message[];
  /** How the final reply must look. No optimizer can edit or drop it. */
  contract?: string;
  /** Tools that every row has. */
  tools?: readonly Tool[];
  /** The tools that every workspace of `open` has, so that seed prompts and estimates know them without a row. */
  workspaceTools?: readonly ToolLabel[];
  /** Sees the rows of a run or a job before its first call, and throws if the machine lacks what they need. */
  preflight?(rows: readonly Row<Input, Gold>[], options: z.output<Options>): Awaitable<void>;
  /** Makes ready what a row needs, before each rollout. If it throws, the row is unscored and no model is called. */
  prepare?(row: Row<Input, Gold>, context: TaskContext<z.output<Options>>): Awaitable<void>;
  open?(input: Input, context: TaskContext<z.output<Options>>): Awaitable<Space>;
  /**
   * For a reply that is about to be submitted and lacks the answer's form: the system prompt of one more
   * call, with no tools and at temperature 0, which sees the task and the end of the turn and replies instead.
   */
  insist?(reply: Reply): string | undefined;
  /**
   * Gives undefined, or throws, when the reply holds no answer. The workspace is closed before scoring.
   * `hasTools` says that the reply's author was offered the row's tools.
   */
  extract?(reply: Reply, workspace: Space, author?: { hasTools: boolean }): Awaitable<Answer | undefined>;
  /** Whether two members voted for the same thing. */
  sameAnswer?(a: Answer, b: Answer): boolean;
  score?(answer: Answer, row: Row<Input, Gold>, context: ScoreContext<z.output<Options>>): Awaitable<Score>;
  /** Says that `score` asks the judge, so that the judge is tried before anything is paid for, and counted in estimates. */
  usesJudge?: boolean;
  /** Says why no reply could score on this gold answer, if so. It is asked of every row before any call. */
  goldFault?(gold: Gold): string | undefined;
  /** A reply that keeps the contract and scores 1. It lets train rows serve as demos. */
  idealReply?(row: Row<Input, Gold>): string;
  /** An answer that scores 1, where no reply alone can. `--summary` scores it. */
  idealAnswer?(row: Row<Input, Gold>): Answer;
  /** Whether these options ask only to collect answers. A run then has no scores, and a job is refused. */
  skipsScoring?(options: z.output<Options>): boolean;
  /** Further files for a run's folder, or for a job's test rows, by their paths within it. */
  answerFiles?(
    results: readonly { row: Row<Input, Gold>; answer: Answer | null; details?: Score["details"] }[],
    context: { model: string },
  ): Record<string, string>;
}

export function defineTask<
  Input,
  Gold,
  Answer = string,
  Options extends z.ZodObject = z.ZodObject,
  Space extends Workspace = Workspace,
>(
  task: TaskDefinition<Input, Gold, Answer, Options, Space>,
): DefinedTask<TaskDefinition<Input, Gold, Answer, Options, Space>, Input, Gold, Answer, Space> {
  return task;
}

/** teamtune always gives the whole context. A user's own test of a task need give only what the task reads. */
export type DefinedTask<Definition, Input, Gold, Answer, Space> = Definition & {
  open?(input: Input, context?: unknown): Awaitable<Space>;
  score?(
    answer: Answer,
    row: Row<Input, Gold>,
    context: Omit<ScoreContext, keyof TaskContext>,
  ): Awaitable<Score>;
};

type Optional =
  | "summary"
  | "options"
  | "paperOptions"
  | "splits"
  | "paperSplits"
  | "team"
  | "idealReply"
  | "goldFault"
  | "preflight"
  | "prepare"
  | "insist"
  | "idealAnswer"
  | "skipsScoring"
  | "answerFiles";
export type Task = Required<Omit<TaskDefinition, Optional>> & Pick<TaskDefinition, Optional>;

export function withDefaults(definition: TaskDefinition, name: string): Task {
  const given = Object.entries(definition).filter(([, value]) => value !== undefined);
  const usesAnswerLine = definition.contract === undefined && definition.extract === undefined;
  return {
    name,
    prompt: "Read the input and give the right answer.",
    message: (input) => asText(input),
    contract: ANSWER_CONTRACT,
    tools: [],
    workspaceTools: [],
    open: () => ({}),
    extract: (reply) => extractAnswer(reply.text),
    sameAnswer: (a, b) => fold(asText(a)) === fold(asText(b)),
    score: scoreExact,
    usesJudge: false,
    goldFault: usesAnswerLine && definition.score === undefined ? oneLineFault : undefined,
    idealReply: usesAnswerLine ? (row) => answerLine(asText(row.gold)) : undefined,
    ...(Object.fromEntries(given) as Pick<TaskDefinition, "load">),
  };
}

/** With no roles given, the opening stands alone, as an optimizer quotes it. */
export function openingMessages(
  task: Pick<Task, "message">,
  input: unknown,
  roles?: readonly { tools?: readonly string[] }[],
): Message[] {
  const message = task.message(input, { hasTools: roles?.every(({ tools }) => !tools) ?? false });
  if (Array.isArray(message)) return message;
  if (typeof message === "string") return [{ role: "user", content: message }];
  throw new SetupError({
    problem: `The task's message was ${asText(message)}.`,
    mend: "Have it return a text or a list of messages.",
  });
}

/** A row's opening as one text, for agents and optimizers that quote it. */
export function openingText(messages: readonly Message[]): string {
  return messages
    .map(({ role, content }) => (messages.length > 1 ? `${role}: ${content}` : content))
    .join("\n\n");
}
