import { digest, seedFromDigest } from "../base/digest.ts";
import { messageOf } from "../base/errors.ts";
import { groupBy, occurrenceCounter } from "../base/lists.ts";
import { together } from "../base/waves.ts";
import type { Engine } from "../frameworks/framework.ts";
import { takeTurn } from "../frameworks/turn.ts";
import type { Model } from "../model/client.ts";
import { RefusedError } from "../model/errors.ts";
import type { Gateway } from "../model/gateway/gateway.ts";
import { lowerCap } from "../model/tokens.ts";
import type { ChatRequest, Decoding } from "../model/types.ts";
import { totalUsage, type Usage } from "../model/usage.ts";
import type { Workspace } from "../tasks/task.ts";
import { askTask } from "../tasks/task-fault.ts";
import type { ToolLabel } from "../tasks/tool.ts";
import type { Reply } from "../tasks/transcript.ts";
import type { Agent } from "../teams/topology.ts";
import { withCallsAsText } from "./calls-as-text.ts";
import type { Cell } from "./cell.ts";
import type { Brief } from "./seating.ts";

export interface Speaker {
  model: Model;
  decoding: Decoding;
}

/** All that runs a row, the row and its prompts aside. */
export interface Runtime extends Speaker {
  cell: Pick<Cell, "task" | "taskOptions" | "signal" | "team" | "toolbox" | "seedBundle">;
  engine(): Promise<Engine>;
  programs: {
    gateway(): Promise<Gateway>;
    stallSeconds: number;
    /** For serving, where a second try would repeat what the first one did in the world. */
    triesOnce?: boolean;
    /** What the user set, which wins over what a program asks for. */
    chosen: Partial<Decoding>;
    onCrash(text: string): void;
    onNotice(text: string): void;
  };
  /** For the roles that have a model of their own. */
  byRole: ReadonlyMap<string, Speaker>;
  judge: Speaker;
}

export type AroundCall = (request: ChatRequest, model: Model) => ReturnType<Model["complete"]>;

/** The same runtime, with every call of the team's going through `around`. */
export function withCallsThrough(runtime: Runtime, around: AroundCall): Runtime {
  const wrap = ({ model, decoding }: Speaker): Speaker => ({
    decoding,
    model: { ...model, complete: (request) => around(request, model) },
  });
  const byRole = new Map([...runtime.byRole].map(([role, speaker]) => [role, wrap(speaker)]));
  return { ...runtime, ...wrap(runtime), byRole };
}

/** A turn that ended in a reply. */
export interface TakenTurn {
  brief: Pick<Brief, "agent" | "messages" | "options">;
  reply: Reply;
  tools: string[];
  usage: Usage;
  seconds: number;
}

/** The turns that a team takes on one input: their seeds, workspaces, transcript and usage. */
export class Meeting {
  readonly notices = new Set<string>();
  readonly #turns: Promise<TakenTurn>[] = [];
  readonly #calls: { role: string; usage: Usage }[] = [];
  readonly #workspaces = new Map<string, Promise<Workspace>>();
  readonly #changes = new Map<Workspace, string>();
  readonly #editors = new Set<Agent>();
  readonly #earlierCalls = occurrenceCounter();

  constructor(
    private readonly runtime: Runtime,
    readonly input: unknown,
    private readonly seed: number,
  ) {}

  readonly speak = async (brief: Brief): Promise<Reply> => {
    const turn = this.#take(brief);
    this.#turns.push(turn);
    return (await turn).reply;
  };

  async #take(brief: Brief): Promise<TakenTurn> {
    const started = performance.now();
    const { agent, system, messages, maxCalls, options } = brief;
    const workspace = await this.workspaceOf(agent);
    const tools = brief.tools(workspace.tools ?? []);
    const usages: Usage[] = [];
    const reply = await takeTurn((await this.runtime.engine()).loop, {
      ...{ agent, system, messages, tools, maxCalls },
      closingCall: options.closingCall ?? true,
      complete: async (history, offered) => {
        const request = { temperature: brief.temperature, messages: history, tools: offered };
        // Counted per agent, so that members differ from each other and not by who finishes first.
        const completion = await this.ask(agent, request, [this.#earlierCalls(agent.name)], tools);
        usages.push(completion.usage);
        return completion;
      },
    });
    if (workspace.describeChanges) await this.#addChanges(reply, agent, workspace);
    const seconds = Math.round(performance.now() - started) / 1000;
    return { brief, reply, tools: tools.map(({ name }) => name), usage: totalUsage(usages), seconds };
  }

  /** One model call. `seedParts` tell it from the agent's others, and `owner` has the workspace that it is made in. */
  async ask(
    agent: Agent,
    request: Omit<ChatRequest, "seed" | "temperature"> & Partial<Decoding>,
    seedParts: number[],
    offered: readonly ToolLabel[],
    owner = agent,
  ) {
    const { model, decoding } = this.runtime.byRole.get(agent.role.name) ?? this.runtime;
    const completion = await model.complete({
      ...decoding,
      ...request,
      temperature: request.temperature ?? decoding.temperature,
      topP: request.topP ?? decoding.topP,
      maxTokens: lowerCap(request.maxTokens, decoding.maxTokens),
      seed: seedFromDigest(digest([this.seed, agent.name, ...seedParts])),
    });
    this.#calls.push({ role: agent.role.name, usage: completion.usage });
    for (const notice of completion.notices ?? []) this.notices.add(notice);
    return { ...completion, ...(await withCallsAsText(completion, offered, await this.workspaceOf(owner))) };
  }

  /** Of a program. The client tells of its own. */
  notice(text: string): void {
    this.notices.add(text);
    this.runtime.programs.onNotice(text);
  }

  /** Turns that were taken elsewhere, with their calls made through `ask`. */
  add(turns: readonly TakenTurn[]): void {
    this.#turns.push(...turns.map(async (turn) => turn));
  }

  /** Only those who changed a workspace tell of it, or a late stage would read one diff many times. */
  async #addChanges(reply: Reply, agent: Agent, workspace: Workspace): Promise<void> {
    const changes = (await askTask("describeChanges", () => workspace.describeChanges?.())) ?? "";
    if (changes !== (this.#changes.get(workspace) ?? "")) this.#editors.add(agent);
    this.#changes.set(workspace, changes);
    if (this.#editors.has(agent)) reply.changes = changes;
  }

  workspaceOf(agent: Agent): Promise<Workspace> {
    const { task, team, taskOptions: options, signal } = this.runtime.cell;
    const owner = agent.role.members !== undefined || team.topology.answeredBy === "all" ? agent.name : "";
    const workspace =
      this.#workspaces.get(owner) ?? askTask("open", () => task.open(this.input, { options, signal }));
    this.#workspaces.set(owner, workspace);
    return workspace;
  }

  /** Waits for every turn, then throws the gravest failure: one member's refusal must not hide an outage. */
  async settle(): Promise<void> {
    const failures = (await Promise.allSettled(this.#turns)).flatMap((turn) =>
      turn.status === "rejected" ? [turn.reason] : [],
    );
    if (failures.length > 0) throw failures.find((error) => !(error instanceof RefusedError)) ?? failures[0];
  }

  /** In the order in which they were asked for. */
  turns(): Promise<TakenTurn[]> {
    return fulfilled(this.#turns);
  }

  usageByRole(): Record<string, Usage> {
    const byRole = groupBy(this.#calls, ({ role }) => role);
    const names = new Set([
      ...this.runtime.cell.team.roles.map(({ name }) => name),
      ...[...byRole.keys()].sort(),
    ]);
    return Object.fromEntries(
      [...names].map((name) => [name, totalUsage(byRole.get(name)?.map(({ usage }) => usage) ?? [])]),
    );
  }

  /** Gives the first failure, which must neither spoil a paid answer nor hide an outage. */
  async close(): Promise<string | undefined> {
    const workspaces = await fulfilled([...this.#workspaces.values()]);
    const closing = together(workspaces.map((workspace) => askTask("close", () => workspace.close?.())));
    return closing.then(() => undefined, messageOf);
  }
}

async function fulfilled<T>(work: readonly Promise<T>[]): Promise<T[]> {
  return (await Promise.allSettled(work)).flatMap((item) =>
    item.status === "fulfilled" ? [item.value] : [],
  );
}
