import { SetupError } from "../base/errors.ts";
import { range } from "../base/lists.ts";
import { paragraphs } from "../base/text.ts";
import { choose } from "../base/validate.ts";
import { TOPOLOGIES } from "./topologies/index.ts";
import type { Agent, Role, Topology } from "./topology.ts";

/** A team before it has prompts. */
export interface TeamPlan {
  topology: Topology;
  size: number;
  /** In working order, which optimizers depend on. */
  roles: Role[];
}

export function planTeam(topologyName: string, askedSize: number | undefined): TeamPlan {
  const topology = choose("topology", topologyName, TOPOLOGIES);
  const { min, max, usual } = topology.sizes;
  // A topology of one size ignores the flag, so that one size can be given for a whole grid.
  const size = min === max ? usual : (askedSize ?? usual);
  if (size >= min && size <= max) return { topology, size, roles: topology.roster(size) };
  throw new SetupError({
    problem: `A ${topologyName} team cannot have the size ${size}.`,
    mend: `Set --team-size from ${min} to ${max}.`,
  });
}

export function agentsOf(
  plan: TeamPlan,
  prompts: Readonly<Record<string, string>>,
  contract: string,
): Agent[] {
  return plan.roles.flatMap((role) => {
    const system = systemPrompt(role, prompts[role.name] ?? "", contract);
    if (role.members === undefined) return [{ name: role.name, role, system }];
    return range(role.members).map((member) => ({ name: `${role.name}_${member}`, role, system }));
  });
}

/** The contract stands before and after the editable prompt, whatever that prompt says. */
function systemPrompt(role: Role, prompt: string, contract: string): string {
  if (!role.answers || contract === "") return paragraphs(prompt, role.notes);
  return paragraphs(
    `PROTECTED FINAL OUTPUT CONTRACT:\n${contract}\nThis is required. Keep any reasoning short enough to get there, and if unsure give your best guess.`,
    prompt,
    `Remember: ${contract}`,
    role.notes,
  );
}
