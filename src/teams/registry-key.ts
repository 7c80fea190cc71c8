import { SetupError } from "../base/errors.ts";
import { flagOf } from "../base/text.ts";
import { FORMAT_NAMES } from "./formats/index.ts";
import { TEAM_SIZES } from "./generic-roles.ts";
import { TOPOLOGIES } from "./topologies/index.ts";

// MAS-PromptBench names a runtime with one key: sequential_r8, sequential_crewai, sequential_communications_structured_soft.

const FRAMEWORKS = ["langgraph", "crewai", "autogen", "openai_agents"];
const KEY = new RegExp(
  `^(${Object.keys(TOPOLOGIES).join("|")})_(?:r(\\d+)|communications_(${FORMAT_NAMES.join("|")})|(${FRAMEWORKS.join("|")}))$`,
);

interface Runtime {
  topology?: unknown;
  teamSize?: unknown;
  communication?: unknown;
  framework?: unknown;
}

/** Gives what a key says as the options that it stands for. */
export function withoutRegistryKey<Options extends Runtime>(options: Options): Options {
  const [key, topology, size, communication, framework] = KEY.exec(String(options.topology)) ?? [];
  if (key === undefined) return options;
  const said = { teamSize: size && Number(size), communication, framework: framework?.replace("_", "-") };
  const [name, value] = Object.entries(said).find(([, value]) => value !== undefined) as [
    keyof Runtime,
    unknown,
  ];
  if ((options[name] ?? value) === value) return { ...options, topology, [name]: value };
  throw new SetupError({
    problem: `${flagOf(name)} ${options[name]} contradicts --topology ${key}.`,
    mend: `Leave it out, or write --topology ${topology}.`,
  });
}

/** A key says one thing at most, so it gives the first way in which the team is not the usual one. */
export function registryKey(cell: {
  topology: string;
  team_size: number;
  communication: string;
  framework: string;
}): string {
  const { topology, team_size, communication, framework } = cell;
  if (team_size !== 1 && team_size !== TEAM_SIZES.usual) return `${topology}_r${team_size}`;
  if (communication !== "freeform") return `${topology}_communications_${communication}`;
  return ["native", "langgraph"].includes(framework)
    ? topology
    : `${topology}_${framework.replace("-", "_")}`;
}
