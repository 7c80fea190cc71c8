import { z } from "zod";
import { about } from "../base/fields.ts";

/** In the order in which they are tried. */
export const SANDBOXES = ["bubblewrap", "docker", "podman", "apptainer"] as const;
export type SandboxName = (typeof SANDBOXES)[number] | "none";

/** The option `--sandbox`. */
export const sandboxOption = () =>
  z
    .enum([...SANDBOXES, "none"])
    .optional()
    .meta({
      ...about("name", `${SANDBOXES.join(", ")} (default: the first that works), or none to run code bare`),
      affectsScores: false,
    });
