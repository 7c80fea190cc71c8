import type { z } from "zod";
import { messageOf, SetupError } from "./errors.ts";
import { readText } from "./files.ts";

/** Reads a user's YAML file. A fault is told with its place, and a mistyped key by its name. */
export async function readYaml<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
): Promise<z.output<Schema>> {
  const [{ parse }, text] = await Promise.all([import("yaml"), readText(path)]);
  let value: unknown;
  try {
    value = parse(text, { merge: true, logLevel: "error" });
  } catch (cause) {
    // Only the first line, since the rest quotes the file.
    const [problem] = messageOf(cause).split(/:?\n/);
    throw new SetupError({
      problem: `${path} is not valid YAML: ${problem}.`,
      mend: "Mend that line.",
      cause,
    });
  }
  const { data, error } = schema.safeParse(value ?? {});
  const [issue] = error?.issues ?? [];
  if (!issue) return data as z.output<Schema>;
  const place = issue.path.length > 0 ? `, at ${issue.path.join(".")}` : "";
  throw new SetupError({ problem: `${path}${place}: ${issue.message}.`, mend: "Mend that entry." });
}
