import { defineOptimizer } from "../../protocol/search.ts";
import { unlessBudget } from "../objections.ts";
import { mostReflections } from "./coach.ts";
import { LEAST_BUDGET, runRounds } from "./rounds.ts";
import { RaceSettings } from "./settings.ts";

export default defineOptimizer({
  name: "race",
  summary: "Turns many failures into short lessons and examples, and races them on the same train rows.",
  settings: RaceSettings,
  estimate: ({ budget }, settings) => ({ rollouts: budget, reflections: mostReflections(budget, settings) }),
  objection: (sizes) => unlessBudget("race", sizes, LEAST_BUDGET),
  search: runRounds,
});
