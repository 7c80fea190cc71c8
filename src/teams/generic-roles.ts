import type { Role } from "./topology.ts";

/** Jobs that make sense on any task, in the order in which a pipeline does them. */
const JOBS = {
  clarifier: "Restate what is asked, and define any unclear term.",
  analyzer: "Work out which facts of the input decide the answer, without giving one yet.",
  domain_expert: "Add the background knowledge that the task calls for.",
  evidence_gatherer: "List the evidence for and against each plausible answer.",
  solver: "Solve the task, and give your reasons briefly.",
  alternative_explorer: "Look for a different answer, and say whether it is better.",
  critic: "Find the weakest step in the answer so far.",
  consistency_checker: "Point out where the reports so far contradict each other or the input.",
  simplifier: "Reduce the answer so far to its simplest form.",
  verifier: "Check the work so far, mend it if it is wrong, and give the final answer.",
};

type Name = keyof typeof JOBS;

export const TEAM_SIZES = { min: 2, max: 10, usual: 4 };
export const REPLICA_SIZES = { ...TEAM_SIZES, max: 100 };

/** The `count` most needed roles, in working order. Those in `core` are needed most. */
export function genericRoles(count: number, core: readonly Name[]): Role[] {
  const extras: Name[] = [
    "clarifier",
    "domain_expert",
    "alternative_explorer",
    "critic",
    "consistency_checker",
  ];
  const byNeed = [...new Set<Name>([...core, ...extras, "evidence_gatherer", "simplifier"])];
  const chosen: string[] = byNeed.slice(0, count);
  return Object.entries(JOBS)
    .filter(([name]) => chosen.includes(name))
    .map(([name, job]) => ({ name, job, answers: name === "verifier" }));
}

/** A prompt that was tuned for a small team's manager is not that of a large team's, so it has another name. */
export function nameAtSize(name: string, size: number): string {
  return size > TEAM_SIZES.usual ? `${name}_r${size}` : name;
}

export function withoutSize(name: string): string {
  return name.replace(/_r\d+$/, "");
}

/** For a topology whose first role leads. Any name will do for it, but its usual name in another place is a slip. */
export function leadFault(usualName: string, [first, ...others]: readonly Role[]): string | undefined {
  const isLead = ({ name }: Role) => withoutSize(name) === usualName;
  if (others.some(isLead)) return `the first role must be the ${usualName}`;
  return (first?.members ?? 1) > 1
    ? `the first role is the ${usualName}, and can have only one member`
    : undefined;
}
