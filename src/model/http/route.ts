import type { ChatRequest } from "../types.ts";
import type { Assembler } from "./transport.ts";

/** One way to ask for a reply: /chat/completions, /responses or /completions. */
export interface Route {
  path: string;
  /** The names that the output cap may have, the likeliest first. */
  capFields(provider: string | undefined): string[];
  /** The lowest output cap that it takes. */
  leastCap?: number;
  /** The messages and tools, which must all be sent. */
  conversation(request: ChatRequest): Record<string, unknown>;
  /** The fields that a server may refuse. Of two that it names together, the earlier is given up. */
  settings(request: ChatRequest, provider: string | undefined): Record<string, unknown>;
  /** Settings that this route does not have. */
  lacks: string[];
  /** Of a route that streams. */
  assembler?(): Assembler;
  /** Undefined for a body of some other shape. */
  read(body: unknown): RawReply | undefined;
}

/** A reply as the server gave it, in one shape for both routes. */
export interface RawReply {
  content: string;
  calls: { id?: string | null; name: string; arguments?: unknown; extras?: Record<string, unknown> }[];
  /** All else that the message held, such as reasoning and its signatures. */
  extras: Record<string, unknown>;
  finishReason?: string | null;
  usage?: { input?: number; output?: number; total?: number; cachedInput?: number; costUsd?: number };
}
