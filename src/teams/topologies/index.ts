import { parse } from "node:path";
import { z } from "zod";
import { digest } from "../../base/digest.ts";
import { SetupError } from "../../base/errors.ts";
import { isModulePath, loadModule } from "../../base/modules.ts";
import { choose } from "../../base/validate.ts";
import { genericRoles, TEAM_SIZES } from "../generic-roles.ts";
import type { OwnProgram } from "../own-program.ts";
import { seatsOf, type TopologyDefinition } from "../topology.ts";
import { centralized } from "./centralized.ts";
import { decentralized } from "./decentralized.ts";
import { fanOutFanIn } from "./fan-out-fan-in.ts";
import { independent } from "./independent.ts";
import { iterativeRefinement } from "./iterative-refinement.ts";
import { sequential } from "./sequential.ts";
import { single } from "./single.ts";

export const TOPOLOGIES: Record<string, TopologyDefinition> = {
  single,
  independent,
  sequential,
  centralized,
  decentralized,
  fan_out_fan_in: fanOutFanIn,
  iterative_refinement: iterativeRefinement,
};

type Defaulted = "name" | "roles" | "sizes" | "answeredBy";

export type Topology = TopologyDefinition &
  Required<Pick<TopologyDefinition, Defaulted>> & {
    /** The most that it can work with. `sizes.max` may be less, where its own roles run out. */
    mostAgents: number;
    /** Changes with the code of a topology that is not built in. */
    codeId?: string;
    /** It runs the team in the topology's place. */
    program?: OwnProgram;
  };

const aFunction = z.custom((value) => typeof value === "function", "Make it a function");
const Definition = z.object({
  summary: z.string(),
  roles: z
    .union([z.array(z.looseObject({})).min(1), aFunction], "Give a list of roles, or a function of the size")
    .optional(),
  sizes: z.object({ min: z.int().min(1), max: z.int(), usual: z.int() }).optional(),
  answeredBy: z.enum(["last", "first", "all"]).optional(),
  rounds: z.int().min(1).optional(),
  notes: aFunction.optional(),
  run: aFunction,
});

/** A built-in name, the path of a module, or a definition. */
export async function resolveTopology(choice: string | TopologyDefinition): Promise<Topology> {
  if (typeof choice !== "string") {
    const codeId = digest([choice.summary, choice.answeredBy, choice.notes, choice.run].map(String));
    return { ...withDefaults(checked(choice, "The topology"), "custom"), codeId };
  }
  if (!isModulePath(choice)) return withDefaults(choose("topology", choice, TOPOLOGIES), choice);
  const { value, sourceSha256 } = await loadModule(choice);
  const definition = checked(value, `The default export of ${choice}`);
  return { ...withDefaults(definition, parse(choice).name), codeId: sourceSha256 };
}

function checked(value: unknown, subject: string): TopologyDefinition {
  const [issue] = Definition.safeParse(value).error?.issues ?? [];
  if (!issue) return value as TopologyDefinition;
  throw new SetupError({
    problem: `${subject} is no topology (${[...issue.path, issue.message].join(": ")}).`,
    mend: "Make it with defineTopology({ summary, run }).",
  });
}

function withDefaults(definition: TopologyDefinition, name: string): Topology {
  const { roles = (size) => genericRoles(size, ["solver", "verifier", "analyzer", "critic"]) } = definition;
  const fixed = typeof roles === "function" ? undefined : seatsOf(roles);
  return {
    ...definition,
    name: definition.name ?? name,
    roles,
    sizes: fixed ? { min: fixed, max: fixed, usual: fixed } : (definition.sizes ?? TEAM_SIZES),
    mostAgents: definition.sizes?.max ?? Infinity,
    answeredBy: definition.answeredBy ?? "last",
  };
}
