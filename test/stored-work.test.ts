import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { optimize, run } from "teamtune";
import { expect, test } from "vitest";
import { world } from "./support/world.ts";

// Folders that commit 5274868 left paused half way, with the calls that it needed to finish them and its results.
// They stand for what users have stored, so they must never be recorded again.
const PAUSED = JSON.parse(gunzipSync(readFileSync(new URL("fixtures/paused-work.json.gz", import.meta.url))));

test.each(PAUSED)(
  "format 1: $given goes on, at no extra cost, to the same result",
  async ({ given, files, callsLeft, result }) => {
    const { server, options } = await world(8);
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(options.out, name)), { recursive: true });
      writeFileSync(join(options.out, name), content);
    }
    expect(await (given.method ? optimize : run)({ ...options, ...given })).toMatchObject(result);
    expect(server.requests).toHaveLength(callsLeft);
  },
);
