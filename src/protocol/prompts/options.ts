import { z } from "zod";
import { about, count, text } from "../../base/fields.ts";
import { DATA_OPTIONS } from "../../data/options.ts";
import { SCORER_OPTIONS } from "../../tasks/scorers/options.ts";
import { RunSchema } from "../options.ts";

const { task, prompt, prompts, team, topology, teamSize, taskOptions, signal, onProgress } = RunSchema.shape;
const { models, concurrency, retries, timeout, cache } = RunSchema.shape;

const FILES = {
  task: task.optional().meta(about("task", "as for run (default: every benchmark)")),
  ...{ prompt, ...DATA_OPTIONS, ...SCORER_OPTIONS, team },
  topology: topology.meta(about("name|path", "as for run (default: that of --team, else every one)")),
  teamSize: teamSize.meta(about("n", "agents in a team (default: the roles of every published size)")),
  only: z
    .array(text())
    .optional()
    .meta(about("prefix...", "write only these: topology, topology/task or topology/task/role")),
  force: z.boolean().default(false).meta(about("", "replace files that exist")),
  out: text().default("prompts").meta(about("folder", "where <topology>/<task>/<role>.txt go")),
  ...{ taskOptions, signal, onProgress },
};

export const ExportSchema = z.object({ ...FILES, prompts });

export const GenerateSchema = z.object({
  ...FILES,
  model: text()
    .optional()
    .meta(about("name", "the model that writes them (default: PROMPT_GEN_MODEL, else the embedded one)")),
  baseUrl: text().optional().meta(about("url", "its endpoint (default: PROMPT_GEN_BASE_URL)")),
  apiKey: text()
    .optional()
    .meta(about("key", "its key; PROMPT_GEN_API_KEY keeps it out of your shell's history")),
  temperature: z.number().min(0).max(2).default(0).meta(about("t", "for that model")),
  maxTokens: count(1).optional().meta(about("n", "the most tokens in a prompt")),
  seed: count(0)
    .max(2 ** 31 - 1)
    .default(42)
    .meta(about("n", "of each request")),
  ...{ models, concurrency, retries, timeout, cache },
});

export type FileSettings = z.output<typeof ExportSchema>;
export type GenerateSettings = z.output<typeof GenerateSchema>;

/** In a config these keys are about the team and its runs. Its model writes prompts only if no other is named for that. */
export function notFromConfig(): string[] {
  const { PROMPT_GEN_MODEL, PROMPT_GEN_BASE_URL, PROMPT_GEN_API_KEY } = process.env;
  const model = PROMPT_GEN_MODEL || PROMPT_GEN_BASE_URL || PROMPT_GEN_API_KEY ? ["model", "baseUrl"] : [];
  return ["only", "out", "temperature", "maxTokens", "seed", ...model];
}
