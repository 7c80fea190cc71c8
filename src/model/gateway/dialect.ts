import { z } from "zod";
import type { AssistantMessage, Message, ToolSpec } from "../types.ts";
import type { Usage } from "../usage.ts";

/** What a caller asked for, in one shape for all of OpenAI's routes. */
export interface Asked {
  model: string;
  messages: Message[];
  tools: ToolSpec[];
  temperature?: number;
  topP?: number;
  maxTokens?: number;
  seed?: number;
  /** All else that shapes the reply, under its name in the chat API. */
  fields: Record<string, unknown>;
  stream: boolean;
  /** Whether a chat stream is to end with the usage. */
  streamsUsage: boolean;
  /** The id of the reply that this conversation goes on from. */
  previousId?: string;
  /** Whether the first message is for this request alone, and is not carried over to the next. */
  hasInstructions?: boolean;
  /** Whether the one message is a text to go on from, and no chat. */
  raw?: true;
}

export interface Answer {
  message: AssistantMessage;
  finishReason: string;
  usage: Usage;
}

/** What names a reply, in its body and in each of its events. */
export interface Heading {
  id: string;
  model: string;
  created: number;
}

export interface StreamEvent {
  event?: string;
  data: object | string;
}

/** The server's side of one route. */
export interface Dialect {
  path: string;
  /** Throws BadRequest. */
  read(body: unknown): Asked;
  body(answer: Answer, heading: Heading): object;
  /** The events that can be sent before there is an answer. */
  opening(heading: Heading): StreamEvent[];
  events(answer: Answer, heading: Heading, asked: Asked): StreamEvent[];
}

export class BadRequest extends Error {}

const TextPart = z.object({ type: z.enum(["text", "input_text", "output_text"]), text: z.string() });

export const Content = z
  .union([z.string(), z.array(TextPart), z.null()], "Only text is taken, not images, sound or files")
  .optional()
  .transform((content) =>
    Array.isArray(content) ? content.map(({ text }) => text).join("\n") : (content ?? ""),
  );

export function parsed<Schema extends z.ZodType>(schema: Schema, body: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(body);
  const [issue] = error?.issues ?? [];
  if (issue) throw new BadRequest(`${issue.path.join(".") || "The body"}: ${issue.message}.`);
  return data as z.output<Schema>;
}

/** Not every model takes `stop`, and a program that sends it relies on it. */
export function cutAt(stop: unknown, message: AssistantMessage): AssistantMessage {
  const ends = [stop]
    .flat()
    .map((mark) => (typeof mark === "string" && mark ? message.content.indexOf(mark) : -1));
  return { ...message, content: message.content.slice(0, Math.min(...ends.filter((end) => end >= 0))) };
}
