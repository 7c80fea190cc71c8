import { z } from "zod";
import { about, text } from "../../base/fields.ts";

/** It names a folder, and adapters write it unquoted into their own configs. */
export const Label = z
  .string()
  .max(80)
  .regex(
    /^[\p{L}\p{N}_][\p{L}\p{M}\p{N} _.,:+@=-]*$/u,
    "Start it with a letter or a digit, and add only those, spaces and _ . , : + @ = -",
  );

export const TABLE_FLAGS = {
  label: Label.optional().meta(about("name", "the run's name in the shared table; see teamtune table")),
  outputs: text().optional().meta(about("folder", "where the shared table is kept (default: outputs)")),
};

export function outputsFolder(given: string | undefined): string {
  return given ?? (process.env.TEAMTUNE_OUTPUT_ROOT || process.env.CREATIVITYPRISM_OUTPUT_ROOT || "outputs");
}
