import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import { canonicalJson, digest } from "../../base/digest.ts";
import { SetupError } from "../../base/errors.ts";
import { picked, without } from "../../base/records.ts";
import { flagOf } from "../../base/text.ts";
import type { ModelAddress } from "../../model/address.ts";
import type { Cell } from "../../rollout/cell.ts";
import type { Bundle } from "../../teams/bundle.ts";
import { type Identity, scoringOptions } from "../identity.ts";
import { isPath, TEAM_KEYS } from "../launch.ts";
import type { Cast } from "../models.ts";
import { RunSchema, type SharedSettings } from "../options.ts";
import { differences } from "../store/manifest.ts";
import type { Workbench } from "../workbench.ts";
import { buildId } from "./build.ts";

const KEYS = [
  ...TEAM_KEYS.filter((key) => key !== "model" && key !== "models"),
  ...["judgeModel", "retries", "timeout", "stallTimeout"],
];

const PROCESS = randomUUID();

interface Options {
  values: Record<string, unknown>;
  /** Where those that are paths lead on the job's machine. */
  paths: Record<string, string>;
}

/** A job's cell as plain data: enough for a worker to build it, and to tell whether it built the same. */
export interface Order {
  build: string;
  /** So that a worker reads the files again for each new command. */
  process: string;
  options: Options;
  taskOptions: Options;
  /** As the job found them, since their replies go into its cache. They name the variables of keys, and hold none. */
  cast: Omit<Cast, "roleModels"> & { roleModels: [string, ModelAddress][] };
  identity: object;
  seedBundle: Bundle;
}

export type Ordered = { cell: Cell; cast: Cast; identity: Identity };

export function orderOf(settings: SharedSettings, { cell, cast, identity }: Ordered): Order {
  const taskOptions = portable(settings.taskOptions, cell.task.options);
  return {
    build: buildId(),
    process: PROCESS,
    options: portable(picked(settings, KEYS), RunSchema),
    taskOptions,
    cast: withFullPaths(cast),
    identity: comparable({ cell, identity }, taskOptions),
    seedBundle: cell.seedBundle,
  };
}

function portable(options: Record<string, unknown>, schema: z.ZodObject | undefined): Options {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const isPlain = (value: unknown) => isDeepStrictEqual(JSON.parse(canonicalJson(value)), value);
  const [inCode] = given.find(([, value]) => !isPlain(value)) ?? [];
  if (inCode !== undefined) {
    throw new SetupError({
      problem: `${flagOf(inCode)} is given as code, which cannot travel to a worker.`,
      mend: "Put it in a module that the workers have too, and give its path.",
    });
  }
  const paths = given.flatMap(([key, value]) =>
    typeof value === "string" && isPath(schema, key, value) ? [[key, resolve(value)]] : [],
  );
  return { values: Object.fromEntries(given), paths: Object.fromEntries(paths) };
}

/** A path leads to the worker's own copy if it has one, and else to the job's, on a disk that they share. */
export function located({ values, paths }: Options): Record<string, unknown> {
  const elsewhere = Object.entries(paths).filter(([key]) => !existsSync(String(values[key])));
  return { ...values, ...Object.fromEntries(elsewhere) };
}

export function castOf({ cast }: Order): Cast {
  return { ...cast, roleModels: new Map(cast.roleModels) };
}

/** Weights go by their full path, since others may have the same name in a worker's own folder. */
function withFullPaths(cast: Cast): Order["cast"] {
  const text = JSON.stringify({ ...cast, roleModels: [...cast.roleModels] });
  return JSON.parse(text, (key, value) => (key === "local" && existsSync(value) ? resolve(value) : value));
}

/** The prompts travel with each rollout, and of the task's options only those that were not sent can differ. */
function comparable({ cell, identity }: Omit<Ordered, "cast">, sent: Options): object {
  const unsent = without(scoringOptions(cell.task, cell.taskOptions), Object.keys(sent.values));
  return {
    ...without(identity, ["seed_prompts_sha256", "task_options", "task_options_sha256"]),
    defaults_of_the_task_sha256: digest(unsent),
  };
}

export function requireSameBuild({ build }: Order): void {
  if (build === buildId()) return;
  throw new SetupError({
    problem: `It runs the version ${buildId()} of teamtune, and the job ${build}.`,
    mend: "Install the same on both, and start the worker again.",
  });
}

export function requireSameCell(order: Order, bench: Workbench): void {
  const changed = differences(order.identity, comparable(bench, order.taskOptions), "");
  if (changed.length === 0) return;
  throw new SetupError({
    problem: `What it would run differs from the job: ${changed.slice(0, 3).join("; ")}.`,
    mend: "Give it the job's files, and start the worker again.",
  });
}
