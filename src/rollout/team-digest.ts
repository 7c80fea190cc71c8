import { digest } from "../base/digest.ts";
import type { Cell } from "./cell.ts";

/** All that shapes a team's work and that neither its names nor its prompts tell. Undefined for a generic team. */
export function teamDigest({ team, files, toolbox }: Cell): string | undefined {
  const { roles, topology, rounds, reportHints } = team;
  const isGeneric =
    files.length === 0 &&
    !topology.codeId &&
    rounds === (topology.rounds ?? 1) &&
    !roles.some(({ maxCalls }) => maxCalls);
  if (isGeneric) return undefined;
  const described = roles.map(({ place: _place, prompt: _prompt, promptFile: _file, model, ...role }) => ({
    ...role,
    model: model?.name,
  }));
  return digest([described, topology.codeId, rounds, reportHints, toolbox.codeIds]);
}
