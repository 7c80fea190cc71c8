import { canonicalJson, digest } from "../base/digest.ts";
import { type Demo, withDemos } from "./demos.ts";

/** A team's prompts: all that an optimizer may change. */
export interface Bundle {
  /** The prompt of each role. */
  readonly roles: Readonly<Record<string, string>>;
  /** Examples added to the prompts at run time: to the one that a demo's `role` names, else to all. */
  readonly demos: readonly Demo[];
  /** Notes of the optimizer's own. They change the digest. Only `optimizer_control`, a mask, changes what the team does. */
  readonly metadata: Readonly<Record<string, unknown>>;
}

export function withPrompt(bundle: Bundle, role: string, prompt: string): Bundle {
  return { ...bundle, roles: { ...bundle.roles, [role]: prompt } };
}

export function bundleDigest({ roles, demos, metadata }: Bundle): string {
  return digest({ roles, demos, metadata });
}

/** The text that each role is really given. */
export function promptsOf({ roles, demos }: Bundle): Record<string, string> {
  const demosFor = (role: string) =>
    demos.filter((demo) => (demo.role ?? role) === role).map(({ role: _, ...demo }) => demo);
  return Object.fromEntries(
    Object.entries(roles).map(([role, prompt]) => [role, withDemos(prompt, demosFor(role)).trim()]),
  );
}

export function samePrompts(a: Bundle, b: Bundle): boolean {
  return canonicalJson(promptsOf(a)) === canonicalJson(promptsOf(b));
}

/** Why a team with these roles cannot run the bundle, if it cannot. */
export function bundleFault(bundle: Bundle, roles: readonly string[]): string | undefined {
  if (!bundle?.roles || !Array.isArray(bundle.demos) || !bundle.metadata) {
    return "it is not an object with roles, demos and metadata";
  }
  const stray = Object.keys(bundle.roles).find((role) => !roles.includes(role));
  if (stray !== undefined) return `the team has no role ${stray}`;
  const blank = roles.find(
    (role) => typeof bundle.roles[role] !== "string" || bundle.roles[role].trim() === "",
  );
  if (blank !== undefined) return `it has no prompt for ${blank}`;
  return undefined;
}
