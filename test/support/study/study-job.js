import { openWorld } from "./worlds.js";

/** Teams are pipelines on even seeds, and have a manager on odd ones. */
export const teamOf = (size, seed) =>
  size === 1 ? {} : { teamSize: size, topology: seed % 2 === 0 ? "sequential" : "centralized" };

/** A world for a team. `plan` is teamtune's `optimize`, which tells the team's roles in a dry run. */
export async function worldFor(plan, name, seed, team) {
  const { task } = openWorld(name, seed, []);
  const { agents } = await plan({
    task,
    ...team,
    model: "simulated",
    baseUrl: "http://127.0.0.1:1/v1",
    dryRun: true,
  });
  return openWorld(
    name,
    seed,
    agents.map(({ role }) => role),
  );
}
