import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isRecord, parseJson } from "../../base/json.ts";
import { couldBeKey, keysIn } from "../../base/variables.ts";

/** Each provider's fields in the key file. The names in capitals are variables too. */
export const KEY_FIELDS: Record<string, string[]> = {
  openai: ["OPENAI_API_KEY", "openai"],
  anthropic: ["ANTHROPIC_API_KEY", "anthropic"],
  deepseek: ["DEEPSEEK_API_KEY", "deepseek"],
  google: ["GENAI_API_KEY", "GEMINI_API_KEY", "google", "gemini"],
};

export const KEY_FILE = "api_keys.json";
const PLACEHOLDER = /^(key$|YOUR_|your_|<|$)/;

export const isVariable = (field: string) => field === field.toUpperCase();

export const PROVIDER_VARIABLES = Object.values(KEY_FIELDS).flat().filter(isVariable);

export function keyFilePath(root: string): string {
  return resolve(process.env.CREATIVITYPRISM_API_KEYS || join(root, KEY_FILE));
}

export interface KeyFile {
  path: string;
  /** Why it gave no keys. It never quotes the file. */
  fault?: "is missing" | "cannot be read" | "is not a JSON object";
  keys: ReadonlyMap<string, string>;
}

export function readKeyFile(root: string): KeyFile {
  const path = keyFilePath(root);
  const keys = new Map<string, string>();
  let content: unknown;
  try {
    content = parseJson(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    return {
      path,
      keys,
      fault: (error as NodeJS.ErrnoException).code === "ENOENT" ? "is missing" : "cannot be read",
    };
  }
  if (!isRecord(content)) return { path, keys, fault: "is not a JSON object" };
  for (const [field, key] of Object.entries(content))
    if (typeof key === "string" && isRealKey(key)) keys.set(field, key.trim());
  return { path, keys };
}

export function isRealKey(value = ""): boolean {
  return !PLACEHOLDER.test(value.trim());
}

export function firstKey({ keys }: KeyFile, fields: readonly string[]): string | undefined {
  return fields.map((field) => keys.get(field)).find(Boolean);
}

/** Every key that a task's code may come by, and that must be taken out of what it prints. */
export function knownKeys({ keys }: KeyFile, variables: readonly string[]): string[] {
  return [...keysIn(variables), ...[...keys.values()].filter(couldBeKey)];
}
