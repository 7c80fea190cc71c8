import { SetupError } from "../../base/errors.ts";
import type { HttpTarget } from "../types.ts";

export function keyOf({ keyVariable, keyOnFile }: Omit<HttpTarget, "timeoutMs">): string | undefined {
  return (keyVariable && process.env[keyVariable]?.trim()) || keyOnFile?.();
}

export function authorization(target: HttpTarget): string {
  // By custom, a server that needs no key is sent this word.
  const key = keyOf(target) ?? "EMPTY";
  if (/^[!-~]+$/.test(key)) return `Bearer ${key}`;
  throw new SetupError({
    problem: `${target.keyVariable} holds a space, a line break or a character that no key has.`,
    mend: "Set it to the key alone.",
  });
}

/** Servers quote the key that they refuse. */
export function withoutKey(text: string, target: HttpTarget): string {
  const key = keyOf(target);
  return key ? text.replaceAll(key, "[key]") : text;
}

export function keyMend(target: HttpTarget): string {
  const { keyVariable } = target;
  if (!keyVariable) return "No key is sent to this URL. Name its variable with key_env in a --models file.";
  if (!keyOf(target)) return `${keyVariable} is not set. Set it to a key that may use this model.`;
  return `Set ${keyVariable} to a key that may use this model.`;
}
