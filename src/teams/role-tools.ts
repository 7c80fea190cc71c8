import { closest } from "fastest-levenshtein";
import { SetupError } from "../base/errors.ts";
import { quote } from "../base/text.ts";
import type { Tool, ToolLabel } from "../tasks/tool.ts";
import type { TeamRole } from "./team.ts";
import type { Toolbox } from "./toolbox.ts";
import type { Role } from "./topology.ts";

/** A server's name stands for all its tools. Undefined for a role that has every tool. */
function listedBy({ tools }: Role, { servers }: Toolbox): string[] | undefined {
  return tools?.flatMap((name) => servers.get(name) ?? name);
}

/** Those of `tools` that a role may use. */
export function toolsOf(role: Role, toolbox: Toolbox, tools: readonly Tool[]): Tool[] {
  const allowed = listedBy(role, toolbox);
  return tools.filter(({ name }) => allowed?.includes(name) ?? true);
}

/** `ofRow` gives the tools that come with a row. It is asked only about a name that is not known without it. */
export async function requireKnownTools(
  roles: readonly TeamRole[],
  { labels, servers }: Toolbox,
  ofRow: () => Promise<readonly Tool[]>,
): Promise<void> {
  const known = [...labels.map(({ name }) => name), ...servers.keys()];
  const unknownIn = (role: Role) => role.tools?.find((name) => !known.includes(name));
  if (!roles.some(unknownIn)) return;
  known.push(...(await ofRow()).flatMap(({ name }) => (known.includes(name) ? [] : name)));
  const role = roles.find(unknownIn);
  const name = role && unknownIn(role);
  if (!role || !name) return;
  throw new SetupError({
    problem: `${role.place?.("tools") ?? `In the role ${role.name}`}: there is no tool ${quote(name)}.`,
    mend:
      known.length > 0
        ? `Did you mean ${closest(name, known)}? The tools are: ${known.join(", ")}.`
        : "The task has none. List a module under tools, or a server under mcp, at the top of the team file.",
  });
}

/** The tools that are known to be a role's without a row at hand. */
export function labelsOf(role: Role, toolbox: Toolbox): ToolLabel[] {
  const { labels } = toolbox;
  const labelled = (name: string) => labels.find((label) => label.name === name) ?? { name, description: "" };
  return listedBy(role, toolbox)?.map(labelled) ?? [...labels];
}
