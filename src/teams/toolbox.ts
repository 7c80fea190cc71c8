import { z } from "zod";
import { digest } from "../base/digest.ts";
import { messageOf, SetupError, toldAt } from "../base/errors.ts";
import { isRecord } from "../base/json.ts";
import { loadModule } from "../base/modules.ts";
import { quote } from "../base/text.ts";
import type { Task } from "../tasks/task.ts";
import { type Tool, type ToolLabel, toolSpec } from "../tasks/tool.ts";
import type { TeamFile } from "./file/read.ts";

/** The tools that a team has on every row: the task's, then those of the team files. */
export interface Toolbox {
  tools: readonly Tool[];
  /** The same, and those that the task says every workspace has. */
  labels: readonly ToolLabel[];
  /** The names of each MCP server's tools. A role may list a server for all of them. */
  servers: ReadonlyMap<string, readonly string[]>;
  /** Change with the code of the file's tools. */
  codeIds: string[];
  close(): Promise<void>;
}

const ToolShape = z.object({
  name: z.string().regex(/^[\w-]{1,64}$/),
  description: z.string(),
  parameters: z.instanceof(z.ZodObject),
  run: z.custom((value) => typeof value === "function"),
});

export async function openToolbox(
  task: Pick<Task, "tools" | "workspaceTools">,
  files: readonly TeamFile[],
  signal: AbortSignal,
): Promise<Toolbox> {
  const tools = [...task.tools];
  const servers = new Map<string, string[]>();
  const codeIds: string[] = [];
  const connections: { close(): Promise<void> }[] = [];
  const close = async () =>
    void (await Promise.allSettled(connections.map((connection) => connection.close())));

  function add(added: readonly Tool[], codeId: string, place: string): void {
    for (const tool of added) {
      if ([...tools, ...task.workspaceTools].some(({ name }) => name === tool.name)) {
        throw new SetupError({
          problem: `${place}: there is already a tool ${quote(tool.name)}.`,
          mend: "Give each tool a name of its own.",
        });
      }
      requireSchema(tool, place);
      tools.push(tool);
    }
    codeIds.push(codeId);
  }

  async function addFrom(file: TeamFile): Promise<void> {
    for (const [index, source] of (file.tools ?? []).entries()) {
      const place = file.place("tools", index);
      const { found, codeId } = await toolsFrom(
        typeof source === "string" ? file.locate(source) : source,
        place,
      );
      add(found, codeId, place);
    }
    for (const [name, server] of Object.entries(file.mcp ?? {})) {
      const place = file.place("mcp", name);
      const { connectMcp } = await import("../tasks/mcp.ts");
      const connection = await connectMcp(server, { place, folder: file.locate("."), signal });
      connections.push(connection);
      add(
        connection.tools,
        digest([server.command, server.args, server.env, server.url, connection.tools.map(toolSpec)]),
        place,
      );
      servers.set(
        name,
        connection.tools.map((tool) => tool.name),
      );
    }
  }

  for (const tool of task.tools) requireSchema(tool, "In the task");
  try {
    for (const file of files) await addFrom(file);
  } catch (error) {
    await close();
    throw error;
  }
  return { tools, labels: [...tools, ...task.workspaceTools], servers, codeIds, close };
}

async function toolsFrom(source: string | Tool, place: string): Promise<{ found: Tool[]; codeId: string }> {
  const { value, sourceSha256 } =
    typeof source === "string"
      ? await loadModule(source).catch(toldAt(place))
      : { value: source, sourceSha256: digest([source.name, source.description, String(source.run)]) };
  const isTool = (item: unknown): item is Tool => ToolShape.safeParse(item).success;
  // A module with no default export gives its named ones.
  const exported = isRecord(value) && "run" in value ? [value] : Object.values(value ?? {});
  const meant = [
    ...new Set(exported.filter((item) => Array.isArray(value) || (isRecord(item) && "run" in item))),
  ];
  if (meant.length > 0 && meant.every(isTool)) return { found: meant, codeId: sourceSha256 };
  const name = (meant.find((item) => !isTool(item)) as Partial<Tool> | undefined)?.name;
  throw new SetupError({
    problem: `${place}: ${name ? `${quote(name)} is no proper tool` : "this is no tool, nor a module that exports tools"}.`,
    mend: "Make each with defineTool({ name, description, parameters, run }), and name it with letters, digits and _.",
  });
}

function requireSchema(tool: Tool, place: string): void {
  try {
    toolSpec(tool);
  } catch (cause) {
    throw new SetupError({
      problem: `${place}: a model cannot be shown the parameters of ${quote(tool.name)} (${messageOf(cause)}).`,
      mend: "Use only types that JSON has.",
      cause,
    });
  }
}
