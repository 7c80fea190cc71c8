import type { Message, ToolSpec } from "../model/types.ts";

/** An agent of the team, as a program is told of it. */
export interface Seat {
  name: string;
  job: string;
  /** Its whole system prompt. */
  system: string;
  tools: ToolSpec[];
  maxCalls: number;
  answers: boolean;
}

/** One try of a program at one row. It holds no gold answer. */
export interface Visit {
  input: unknown;
  opening: Message[];
  contract: string;
  /** Without those that are masked. */
  seats: Seat[];
  baseUrl: string;
  apiKey: string;
  /** Earlier tries were lost, so this one should share nothing with other rows. */
  isLastTry: boolean;
  /** From here on, silence counts as a hang. */
  startClock(): void;
  /** Aborted once no answer is waited for: with a ProgramLost, if the program hangs. */
  signal: AbortSignal;
}

export interface ProgramOutcome {
  /** What may be submitted, the likeliest first. */
  replies: { agent?: string; text: string }[];
  stopReason?: string;
}

/** Runs a whole team outside our topologies, and reaches the model through the gateway. */
export interface Program {
  /** To open a sentence with. */
  title: string;
  /** Whether the tools that it offers the model are just those of its seats, in their order. */
  usesSeatTools: boolean;
  mostCalls(seats: readonly Seat[]): number;
  /** The seat that made a call. Any other name stands for a part of the program that is not tuned. */
  callerOf(request: { model: string; messages: readonly Message[] }, seats: readonly Seat[]): string;
  /** Must end soon after the visit's signal is aborted. */
  play(visit: Visit): Promise<ProgramOutcome>;
}

/** The caller of a request that no role is known to have made. */
export const NO_ROLE = "(other)";

export class ProgramError extends Error {
  constructor(
    /** To follow the program's title. */
    readonly what: string,
    readonly lastLines = "",
  ) {
    super(lastLines ? `${what}. Its last error lines:\n${lastLines}` : what);
  }
}

/** It ended with an error of its own, which a model's reply may have caused. */
export class ProgramFailed extends ProgramError {}

/** It was killed or hung, which says nothing of the prompts. */
export class ProgramLost extends ProgramError {}
