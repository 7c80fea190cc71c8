import type { OnProgress } from "../base/progress.ts";
import type { Gateway } from "../model/gateway/gateway.ts";
import type { TeamPlan } from "../teams/team.ts";
import type { Program } from "./program.ts";
import type { Loop } from "./turn.ts";

/** What runs the agents: a tool loop for each turn of any topology, or a program that runs a whole team. */
export interface Framework {
  /** The team as this framework runs it. Throws a SetupError at one that it cannot run. */
  fit?(team: TeamPlan): TeamPlan;
  /** Loads, installs or starts what it needs. Spends nothing. */
  start(setting: Setting): Promise<Engine>;
}

export interface Setting {
  team: TeamPlan;
  gateway(): Promise<Gateway>;
  /** The variables that hold keys of models. */
  keyVariables: readonly string[];
  signal: AbortSignal;
  onProgress: OnProgress;
}

export interface Engine {
  loop: Loop;
  program?: Program;
  close?(): Promise<void>;
}
