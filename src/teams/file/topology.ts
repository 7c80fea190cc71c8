import { SetupError, toldAt } from "../../base/errors.ts";
import { isModulePath } from "../../base/modules.ts";
import { fold } from "../../base/text.ts";
import { resolveTopology, TOPOLOGIES, type Topology } from "../topologies/index.ts";
import { seatsOf } from "../topology.ts";
import { programOf } from "./program.ts";
import type { TeamFile } from "./read.ts";

/** The topology that a file names, or that its roles imply. */
export async function topologyOf(file: TeamFile): Promise<Topology | undefined> {
  const program = await programOf(file);
  if (program) return program;
  const mistyped = Object.keys(file.topologies ?? {}).find((name) => !Object.hasOwn(TOPOLOGIES, name));
  if (mistyped !== undefined) {
    throw new SetupError({
      problem: `${file.place("topologies", mistyped)}: there is no such topology.`,
      mend: `Choose one of: ${Object.keys(TOPOLOGIES).join(", ")}.`,
    });
  }
  const choice = named(file) ?? implied(file);
  if (choice === undefined) return undefined;
  return resolveTopology(choice).catch(toldAt(file.place("topology")));
}

function named({ topology, locate }: TeamFile): TeamFile["topology"] {
  if (typeof topology !== "string") return topology;
  return isModulePath(topology) ? locate(topology) : fold(topology).replace(/[- ]/g, "_");
}

function implied({ roles, topologies = {}, owner }: TeamFile): string | undefined {
  if (roles) return seatsOf(Object.values(roles)) === 1 ? "single" : "sequential";
  return owner === "user" ? Object.keys(topologies)[0] : undefined;
}
