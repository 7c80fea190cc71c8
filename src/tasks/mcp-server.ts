import { z } from "zod";
import { text, word } from "../base/fields.ts";

/** An MCP server, as a team file gives it. In `args`, `env`, `url` and `headers`, `${NAME}` is a variable's value. */
export const McpServer = z
  .strictObject({
    command: text().optional(),
    args: z.array(word()).default([]),
    env: z.record(z.string(), word()).default({}),
    url: z
      .string()
      .regex(/^(https?:\/\/|\$\{)/i, "Write it in full, as in http://localhost:3000/mcp")
      .optional(),
    headers: z.record(z.string(), word()).default({}),
    /** In seconds, for each call. */
    timeout: z.number().positive().max(86_400).default(60),
  })
  .refine(
    ({ command, url }) => (command === undefined) !== (url === undefined),
    "Give it a command or a url",
  );

export type McpServer = z.output<typeof McpServer>;
