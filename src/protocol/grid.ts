import type { CellNames } from "../rollout/cell.ts";

/** The configurations that MAS-PromptBench published, by table. */
export const PAPER = {
  budget: 600,
  qwen: "Qwen/Qwen3.5-9B",
  llama: "meta-llama/Llama-3.1-8B-Instruct",
  reflectionModel: "Qwen/Qwen3.5-122B-A10B-FP8",
  primaryMethods: ["gepa", "mipro", "mapro", "maspo"],
  extraMethods: ["hivemind", "mamut_gepa", "maspob", "tavo"],
  applicationTasks: ["hotpotqa", "lcb", "bfcl"],
  otherTasks: ["gpqa", "math", "apps", "swe", "toolhop", "apibank"],
  topologies: ["single", "independent", "sequential", "centralized", "decentralized"],
  formats: ["freeform", "semi_structured", "structured_soft"],
  teamSizes: [2, 4, 8, 10],
};

export const OWN_FRAMEWORK: Record<string, string> = {
  sequential: "crewai",
  centralized: "autogen",
  decentralized: "openai-agents",
};

/** The tables that hold this method on this cell. `identity` belongs wherever any method does. */
export function sourceTables(method: string, cell: CellNames): number[] {
  const anyMethod = method === "identity";
  const single = cell.topology === "single";
  if (!PAPER.topologies.includes(cell.topology)) return [];
  if (single && !anyMethod && method !== "gepa" && method !== "mipro") return [];

  const primary = anyMethod || PAPER.primaryMethods.includes(method);
  const application = PAPER.applicationTasks.includes(cell.task);
  const anyTask = application || PAPER.otherTasks.includes(cell.task);
  const usual = {
    framework: cell.framework === "langgraph",
    format: cell.communication === "freeform",
    size: cell.team_size === (single ? 1 : 4),
    model: cell.task_model === PAPER.qwen,
  };
  const usualBut = (varied?: string) => Object.entries(usual).every(([name, is]) => is || name === varied);
  const tables = {
    2:
      primary &&
      anyTask &&
      usualBut("framework") &&
      cell.framework === (OWN_FRAMEWORK[cell.topology] ?? "langgraph"),
    3: primary && anyTask && usualBut(),
    4: primary && application && !single && usualBut("format") && PAPER.formats.includes(cell.communication),
    5: primary && application && !single && usualBut("size") && PAPER.teamSizes.includes(cell.team_size),
    6: (primary || PAPER.extraMethods.includes(method)) && application && usualBut(),
    7: primary && application && usualBut("model") && (usual.model || cell.task_model === PAPER.llama),
  };
  return Object.entries(tables).flatMap(([table, holds]) => (holds ? [Number(table)] : []));
}
