import { digest, seedFromDigest } from "../base/digest.ts";
import { messageOf } from "../base/errors.ts";
import { groupBy, occurrenceCounter } from "../base/lists.ts";
import { together } from "../base/waves.ts";
import type { Model } from "../model/client.ts";
import { RefusedError } from "../model/errors.ts";
import type { Decoding } from "../model/types.ts";
import { totalUsage, type Usage } from "../model/usage.ts";
import type { Workspace } from "../tasks/task.ts";
import type { Reply, TranscriptMessage } from "../tasks/transcript.ts";
import type { Agent, Turn } from "../teams/topology.ts";
import type { Cell } from "./cell.ts";
import { askTask } from "./task-fault.ts";

const MOST_CALLS_PER_TURN = 12;

/** All that runs a row, the row and its prompts aside. */
export interface Runtime {
  cell: Pick<Cell, "task" | "taskOptions" | "signal" | "team" | "framework">;
  model: Model;
  decoding: Decoding;
  judge: { model: Model; decoding: Decoding };
}

/** The turns that a team takes on one input: their seeds, workspaces, transcript and usage. */
export class Meeting {
  readonly notices = new Set<string>();
  readonly #turns: Promise<Reply>[] = [];
  readonly #calls: { role: string; usage: Usage }[] = [];
  readonly #workspaces = new Map<string, Promise<Workspace>>();
  readonly #earlierCalls = occurrenceCounter();

  constructor(
    private readonly runtime: Runtime,
    private readonly input: unknown,
    private readonly seed: number,
  ) {}

  readonly turn: Turn = (agent, messages, options = {}) => {
    const { cell, model, decoding } = this.runtime;
    const take = async () =>
      cell.framework({
        agent,
        messages,
        tools: [
          ...cell.task.tools,
          ...((await this.workspaceOf(agent)).tools ?? []),
          ...(options.tools ?? []),
        ],
        maxCalls: options.maxCalls ?? MOST_CALLS_PER_TURN,
        closingCall: options.closingCall ?? true,
        complete: async (history, tools) => {
          // Counted per agent, so that members differ from each other and not by who finishes first.
          const seed = seedFromDigest(digest([this.seed, agent.name, this.#earlierCalls(agent.name)]));
          const completion = await model.complete({ ...decoding, messages: history, tools, seed });
          this.#calls.push({ role: agent.role.name, usage: completion.usage });
          for (const notice of completion.notices ?? []) this.notices.add(notice);
          return completion;
        },
      });
    const reply = take();
    this.#turns.push(reply);
    return reply;
  };

  workspaceOf(agent: Agent): Promise<Workspace> {
    const owner = agent.role.members === undefined ? "" : agent.name;
    const { task, taskOptions: options, signal } = this.runtime.cell;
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

  /** In the order in which the turns were asked for. */
  async transcript(): Promise<TranscriptMessage[]> {
    return (await fulfilled(this.#turns)).flatMap(({ agent, role, messages }) =>
      messages.map((message) => ({ source: agent, team_role: role, ...message })),
    );
  }

  usageByRole(): Record<string, Usage> {
    const byRole = groupBy(this.#calls, ({ role }) => role);
    return Object.fromEntries(
      this.runtime.cell.team.roles.map(({ name }) => [
        name,
        totalUsage(byRole.get(name)?.map(({ usage }) => usage) ?? []),
      ]),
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
