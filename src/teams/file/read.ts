import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import type { z } from "zod";
import { checkedAt, openYaml, type Place, placeIn } from "../../base/yaml-file.ts";
import { type TeamDefinition, TeamSchema } from "./schema.ts";

export type TeamFile = z.output<typeof TeamSchema> & {
  /** A task's file suggests rosters. The user's own is the team, whatever the topology. */
  owner: "task" | "user";
  place: Place;
  /** Where a path in the file leads. */
  locate(path: string): string;
};

export async function readTeamFile(
  team: string | TeamDefinition,
  owner: TeamFile["owner"],
): Promise<TeamFile> {
  if (typeof team !== "string") {
    const place = placeIn("The team");
    return { ...checkedAt(place, TeamSchema, team), owner, place, locate: (path) => path };
  }
  const file = [join(team, "team.yaml")].find((path) => existsSync(path)) ?? team;
  const { value, place } = await openYaml(file);
  const locate = (path: string) => (isAbsolute(path) ? path : join(dirname(file), path));
  return { ...checkedAt(place, TeamSchema, value), owner, place, locate };
}
