import { z } from "zod";

// The parts that options are declared with. The command's flags, their help and the config's schema come from them.

export const text = () => z.string().regex(/\S/, "Give it some text");
/** An argument or a variable's value, which YAML may have read as something else than text. */
export const word = () => z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const count = (least: number) => z.int().min(least);

/**
 * Makes an option a flag. `value` names what follows it in the help: one that ends in `...` takes a list,
 * and in a config file one that holds `path` or `folder` is relative to that file.
 */
export const about = (value: string, description: string) => ({ value, description });

/**
 * The same, for a task's option under which one reply can get another score, so that `compare` refuses sides that
 * differ in it. With `values`, only those score unlike the rest.
 */
export const aboutScoring = (value: string, description: string, values?: string[]) => ({
  ...about(value, description),
  changesScoring: values ?? true,
});

/** A name or a path; in code, also the thing itself. */
export const nameOr = <T>() =>
  z.custom<string | T>((value) => ["string", "object", "function"].includes(typeof value) && Boolean(value));
