import { existsSync } from "node:fs";
import { link, mkdir, readdir, readFile, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative, sep } from "node:path";
import { getHFHubCachePath, getRepoFolderName, listFiles } from "@huggingface/hub";
import writeFileAtomic from "write-file-atomic";
import { z } from "zod";
import { writeCacheFile } from "./cache-dir.ts";
import { messageOf, PausedError, SetupError } from "./errors.ts";
import type { OnProgress } from "./progress.ts";

export interface HubRequest {
  repo: { type: "model" | "dataset"; name: string };
  revision?: string;
  /** Picks the wanted files from those of the repo. It throws if they will not do. */
  choose(paths: string[]): string[];
  onProgress: OnProgress;
  signal: AbortSignal;
}

// These values become paths on disk, so a Hub must not be able to point them elsewhere.
const Hash = z.string().regex(/^[0-9a-f]+$/);
const Listing = z.array(
  z.object({
    path: z.string().refine((path) => !path.split(/[/\\]/).includes("..")),
    size: z.number(),
    blob: Hash,
  }),
);
type HubFile = z.infer<typeof Listing>[number];

/**
 * Gives the local paths of the chosen files, in the Hub's usual cache. A revision stays at the commit that
 * was first cached, so what is cached needs no network, and a resumed job meets the same files.
 *
 * The library's own cache functions will not do: they print to stdout, tell no progress and need the network.
 */
export async function hubFiles(request: HubRequest): Promise<string[]> {
  const { repo, revision = "main", choose } = request;
  const root = join(getHFHubCachePath(), getRepoFolderName(repo));
  const refPath = join(root, "refs", revision);
  const commit = (await readIfThere(refPath))?.trim() ?? (await askCommit(request, revision));
  const snapshot = join(root, "snapshots", commit);

  // A snapshot may hold only some of the files, so the choice is made from the repo's own list.
  const listingPath = join(root, ".teamtune", `${commit}.json`);
  const savedListing = await readIfThere(listingPath);
  let listing: HubFile[];
  try {
    listing = savedListing ? Listing.parse(JSON.parse(savedListing)) : await askListing(request, commit);
  } catch (error) {
    // Another program may have cached the files.
    return chooseFromSnapshot(snapshot, choose).catch(() => Promise.reject(error));
  }

  const chosen = choose(listing.map(({ path }) => path));
  const missing = listing.filter(({ path }) => chosen.includes(path) && !existsSync(join(snapshot, path)));
  const totalBytes = missing.reduce((sum, { size }) => sum + size, 0);
  let doneBytes = 0;
  const advance = (bytes: number) => {
    doneBytes += bytes;
    request.onProgress({ kind: "download", name: repo.name, doneBytes, totalBytes });
  };
  for (const file of missing) {
    const blob = join(root, "blobs", file.blob);
    if (existsSync(blob)) advance(file.size);
    else await writeCacheFile(blob, download(request, commit, file, advance), request.signal);
    await linkToBlob(join(snapshot, file.path), blob);
  }
  if (!savedListing || !existsSync(refPath)) {
    await save(listingPath, JSON.stringify(listing));
    await save(refPath, commit);
  }
  return chosen.map((path) => join(snapshot, path));
}

async function chooseFromSnapshot(snapshot: string, choose: HubRequest["choose"]): Promise<string[]> {
  const paths = await readdir(snapshot, { recursive: true });
  return choose(paths.map((path) => path.replaceAll(sep, "/"))).map((path) => join(snapshot, path));
}

async function askCommit(request: HubRequest, revision: string): Promise<string> {
  const { type, name } = request.repo;
  try {
    const url = `${hubUrl()}/api/${type}s/${name}/revision/${encodeURIComponent(revision)}`;
    return z.object({ sha: Hash }).parse(await (await get(request, url)).json()).sha;
  } catch (error) {
    throw explain(request, error);
  }
}

async function askListing(request: HubRequest, commit: string): Promise<HubFile[]> {
  try {
    const files = [];
    for await (const { type, path, size, lfs, oid } of listFiles({
      repo: request.repo,
      revision: commit,
      recursive: true,
      hubUrl: hubUrl(),
      fetch: (url) => get(request, String(url)),
    })) {
      if (type === "file") files.push({ path, size, blob: lfs?.oid ?? oid });
    }
    return Listing.parse(files);
  } catch (error) {
    throw explain(request, error);
  }
}

async function* download(
  request: HubRequest,
  commit: string,
  file: HubFile,
  advance: (bytes: number) => void,
) {
  const { type, name } = request.repo;
  const path = file.path.split("/").map(encodeURIComponent).join("/");
  const url = `${hubUrl()}/${type === "model" ? "" : `${type}s/`}${name}/resolve/${commit}/${path}`;
  try {
    let size = 0;
    for await (const chunk of (await get(request, url)).body ?? []) {
      size += chunk.length;
      advance(chunk.length);
      yield chunk;
    }
    if (size !== file.size) throw new Error(`${file.path} came with ${size} of its ${file.size} bytes`);
  } catch (error) {
    throw explain(request, error);
  }
}

async function get({ repo, signal }: HubRequest, url: string): Promise<Response> {
  if (/^(1|on|yes|true)$/i.test(process.env.HF_HUB_OFFLINE ?? "")) {
    throw new SetupError({
      problem: `The ${repo.type} ${repo.name} is not in the cache, and HF_HUB_OFFLINE forbids a download.`,
      mend: "Unset HF_HUB_OFFLINE for one run.",
    });
  }
  const token = await hubToken();
  const response = await fetch(url, { signal, headers: token ? { authorization: `Bearer ${token}` } : {} });
  if (response.ok) return response;
  await response.body?.cancel();
  if (![400, 401, 403, 404].includes(response.status)) throw new Error(`HTTP ${response.status}`);
  throw new SetupError(
    response.headers.get("x-error-code") === "GatedRepo"
      ? {
          problem: `The ${repo.type} ${repo.name} is gated.`,
          mend: "Accept its terms on its Hub page, and set HF_TOKEN to a token of that account.",
        }
      : {
          problem: `The Hub has no ${repo.type} ${repo.name} that you may read (HTTP ${response.status}).`,
          mend: "Check the name. If it is private, set HF_TOKEN.",
        },
  );
}

function explain({ repo, signal }: HubRequest, error: unknown): unknown {
  if (signal.aborted) return signal.reason;
  if (error instanceof SetupError) return error;
  const reason = messageOf((error instanceof Error && error.cause) || error);
  return new PausedError({
    problem: `Could not download ${repo.name} from ${new URL(hubUrl()).origin} (${reason}).`,
    mend: "Check the connection, or set HF_ENDPOINT to a mirror, and run the same command again.",
    cause: error,
  });
}

function hubUrl(): string {
  const url = process.env.HF_ENDPOINT || "https://huggingface.co";
  if (/^https?:/i.test(url) && URL.canParse(url)) return url.replace(/\/+$/, "");
  throw new SetupError({
    problem: "HF_ENDPOINT is not a URL.",
    mend: "Start it with https://, or unset it.",
  });
}

async function hubToken(): Promise<string | undefined> {
  const { HF_TOKEN, HF_HOME, XDG_CACHE_HOME } = process.env;
  const home = HF_HOME || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  const token = (HF_TOKEN || (await readIfThere(join(home, "token"))))?.trim();
  // `fetch` would quote a malformed token in its error.
  if (!token || /^[!-~]+$/.test(token)) return token;
  throw new SetupError({ problem: "The Hub token holds a stray character.", mend: "Set HF_TOKEN again." });
}

async function linkToBlob(path: string, blob: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  try {
    // On Windows, symbolic links need a privilege.
    await (process.platform === "win32" ? link(blob, path) : symlink(relative(dirname(path), blob), path));
  } catch (error) {
    if (!existsSync(path)) throw error;
  }
}

async function readIfThere(path: string): Promise<string | undefined> {
  return existsSync(path) ? readFile(path, "utf8") : undefined;
}

async function save(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFileAtomic(path, text);
}
