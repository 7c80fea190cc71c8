import { z } from "zod";
import { count, nameOr, text, word } from "../../base/fields.ts";
import { isRecord } from "../../base/json.ts";
import { McpServer } from "../../tasks/mcp-server.ts";
import type { Tool } from "../../tasks/tool.ts";
import type { AgentFunction } from "../own-program.ts";
import type { TopologyDefinition } from "../topology.ts";

export const MOST = { agents: 100, rounds: 50, calls: 1000 };

/** A role's name becomes part of a file's name, and of a tool's. */
export const RoleName = z
  .string()
  .regex(/^[A-Za-z][\w-]{0,43}$/, "Name it with a letter, then up to 43 letters, digits, _ or -")
  .refine((name) => !(name in Object.prototype), "Give it another name");

/** As people type it: `maxCalls` or `Max-Calls` for `max_calls`, and a key with nothing after it. */
function entries<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape);
  const plain = (key: string) => key.toLowerCase().replace(/[-_ ]/g, "");
  const respelled = (value: Record<string, unknown>) =>
    Object.entries(value)
      .filter(([, given]) => given !== null)
      .map(([key, given]) => [known.find((name) => plain(name) === plain(key)) ?? key, given]);
  const strict = z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `There is no key ${JSON.stringify(issue.keys[0])}; the keys are ${known.join(", ")}`
        : undefined,
  });
  return z.preprocess(
    (value: z.input<typeof strict>) =>
      isRecord(value) ? Object.fromEntries(respelled(value)) : (value ?? {}),
    strict,
  );
}

/** People leave the brackets off a list. */
function listOf<Item extends z.ZodType>(item: Item) {
  const asList = (value: z.input<Item>[] | string) =>
    typeof value === "string" ? value.split(",").map((part) => part.trim()) : value;
  return z.preprocess(asList, z.array(item));
}

/** YAML 1.1 had these words, and people still write them. */
const flag = z.union([z.boolean(), z.stringbool()], "Write true or false");

const RoleEntry = entries({
  job: text().trim().optional(),
  prompt: text().trim().optional(),
  prompt_file: text().optional(),
  tools: listOf(text()).optional(),
  model: text().optional(),
  base_url: z
    .string()
    .regex(/^https?:\/\/\S/i, "Write it in full, as in http://localhost:8000/v1")
    .optional(),
  frozen: flag.optional(),
  answers: flag.optional(),
  members: count(1).max(MOST.agents).optional(),
  from_size: count(1).optional(),
  max_calls: count(1).max(MOST.calls).optional(),
  notes: text().trim().optional(),
  prompt_per_size: flag.optional(),
});

/** A bare text is the role's job. */
const RoleOrJob = z.preprocess(
  (value: z.input<typeof RoleEntry> | string) => (typeof value === "string" ? { job: value } : value),
  RoleEntry,
);

const roster = {
  roles: z
    .record(RoleName, RoleOrJob, "Write each role as its name, a colon, and its keys indented below it")
    .refine((roles) => Object.keys(roles).length > 0, "Give it a role")
    .optional(),
  max_calls: count(1).max(MOST.calls).optional(),
  rounds: count(1).max(MOST.rounds).optional(),
};

export const TeamSchema = entries({
  topology: nameOr<TopologyDefinition>().optional(),
  run: nameOr<AgentFunction>().optional(),
  command: z
    .union([text(), z.array(word()).min(1)], "Write it as one line, or as a list of words")
    .optional(),
  env: z.record(z.string(), word()).optional(),
  sources: listOf(text()).optional(),
  ...roster,
  topologies: z.record(z.string(), entries(roster)).optional(),
  tools: listOf(nameOr<Tool>()).optional(),
  mcp: z.record(RoleName, McpServer).optional(),
  reports: entries({
    tags: listOf(z.string().regex(/^[A-Z_]+$/, "Write a tag in capitals and _")).default([]),
    fields: listOf(text()).default([]),
  }).optional(),
}).refine((team) => Object.keys(team).length > 0, "It is empty, and needs roles or tools");

/** What a `team.yaml` holds. In code, a topology or a tool may also be the thing itself. */
export type TeamDefinition = z.input<typeof TeamSchema>;
export type RoleEntry = z.output<typeof RoleEntry>;

export function defineTeam(team: TeamDefinition): TeamDefinition {
  return team;
}
