import { existsSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { z } from "zod";
import { cacheDir, writeCacheFile } from "../base/cache-dir.ts";
import { messageOf, PausedError, SetupError } from "../base/errors.ts";
import { readText } from "../base/files.ts";
import { isRecord } from "../base/json.ts";
import { quote } from "../base/text.ts";
import { urlFrom } from "../base/validate.ts";
import { SPLIT_NAMES, type SplitName, splitSpelled } from "./row.ts";
import type { LoadContext } from "./source.ts";
import type { Splits } from "./splits.ts";

const PAPER_REPO = "juyangbai/MAS-PromptBench";
const PAPER_COMMIT = "45cbc8a1f37c2e2671818cb0b9a7544e0dca1f12";
const TIMEOUT_MS = 60_000;

const MEND_SHAPE =
  'Write it as {"train": [...], "validation": [...], "test": [...]}, with row ids in each list.';
const Id = z.union([z.string().trim().min(1), z.int().transform(String)]);

/** Reads lists of row ids, such as MAS-PromptBench's `<task>_splits.json`. */
export async function readSplitsFile(path: string): Promise<Splits<string[]>> {
  return splitsIn(path, await readText(path));
}

/** The published splits of a task. They are fetched once. */
export async function paperSplits(taskName: string, { signal }: LoadContext): Promise<Splits<string[]>> {
  const file = `${taskName}_splits.json`;
  const cached = join(cacheDir(), "splits", PAPER_COMMIT, file);
  if (existsSync(cached)) return readSplitsFile(cached);

  const path = `benchmarks/${taskName}/${file}`;
  const mend = `With no network, give --splits a copy of ${path} from ${PAPER_REPO} at ${PAPER_COMMIT.slice(0, 7)}.`;
  const { origin, pathname } = new URL(
    urlFrom("TEAMTUNE_GITHUB_RAW_URL", "https://raw.githubusercontent.com"),
  );
  try {
    const url = `${origin}${pathname.replace(/\/$/, "")}/${PAPER_REPO}/${PAPER_COMMIT}/${path}`;
    const response = await fetch(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]) });
    const text = await response.text();
    if (response.status === 404) throw new SetupError({ problem: `${origin} has no ${file}.`, mend });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    // Checked first, so that a proxy's log-in page is never cached.
    const splits = splitsIn(`What ${origin} sent for ${file}`, text, mend);
    await writeCacheFile(cached, Readable.from([Buffer.from(text)]), signal);
    return splits;
  } catch (cause) {
    signal.throwIfAborted();
    if (cause instanceof SetupError) throw cause;
    throw new PausedError({
      problem: `Could not fetch the published splits from ${origin} (${messageOf((cause as Error).cause ?? cause)}).`,
      mend: `Check the connection, or set TEAMTUNE_GITHUB_RAW_URL to a mirror. ${mend}`,
      cause,
    });
  }
}

function splitsIn(name: string, text: string, mend = MEND_SHAPE): Splits<string[]> {
  const refusal = (problem: string, cause?: unknown) =>
    new SetupError({ problem: `${name} ${problem}.`, mend, cause });
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw refusal(`is not valid JSON (${messageOf(cause)})`, cause);
  }
  const entries = Object.entries(isRecord(value) ? value : {});
  const homes = new Map<string, SplitName>();

  function idsOf(split: SplitName): string[] {
    const lists = entries.flatMap(([key, list]) =>
      splitSpelled(key) === split && Array.isArray(list) ? { key, list } : [],
    );
    if (lists.length > 1)
      throw refusal(`has two ${split} lists: ${lists.map(({ key }) => quote(key)).join(" and ")}`);
    if (!lists[0]?.list.length) throw refusal(`lists no ${split} ids`);
    return lists[0].list.map((item, index) => {
      const id = Id.safeParse(item).data;
      if (id === undefined)
        throw refusal(`has neither a text nor a whole number as ${split} id ${index + 1}`);
      const home = homes.get(id);
      if (home) {
        throw new SetupError({
          problem: `${name} names ${quote(id)} in ${home}, and again in ${split}.`,
          mend: "List each row's id at most once.",
        });
      }
      homes.set(id, split);
      return id;
    });
  }
  return Object.fromEntries(SPLIT_NAMES.map((split) => [split, idsOf(split)])) as Splits<string[]>;
}
