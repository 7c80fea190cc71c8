import { z } from "zod";
import { about, count, text } from "../../base/fields.ts";
import { picked } from "../../base/records.ts";
import { TEAM_KEYS } from "../launch.ts";
import { JobSchema } from "../options.ts";

export const KEY_VARIABLE = "TEAMTUNE_SERVE_KEY";

export const SERVER_FLAGS = {
  host: text()
    .default("127.0.0.1")
    .meta(about("address", `where to listen; any but loopback needs a key in ${KEY_VARIABLE}`)),
  port: count(0).max(65_535).default(8787).meta(about("n", "0 takes any that is free")),
  maxBody: count(1)
    .max(2 ** 28)
    .default(2 ** 20)
    .meta(about("bytes", "the largest request that is taken")),
  maxRequests: count(1)
    .default(256)
    .meta(about("n", "the most requests at a time; more are told to come back")),
};

const ALSO = ["baseUrl", "concurrency", "retries", "timeout", "stallTimeout", "maxCost"];

export const ServerSchema = z.object(SERVER_FLAGS);

export const ServeFlags = z.object({
  ...SERVER_FLAGS,
  ...picked(JobSchema.shape, [...TEAM_KEYS, ...ALSO]),
  // Off, since it would keep every caller's text, and grow without end.
  cache: z.boolean().default(false).describe("reuse and store the model's replies, as a job does"),
});

export type ServerSettings = z.output<typeof ServerSchema>;
