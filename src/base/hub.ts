import { existsSync } from "node:fs";
import { link, mkdir, readdir, symlink } from "node:fs/promises";
import { dirname, join, relative, sep } from "node:path";
import { getHFHubCachePath, getRepoFolderName, listFiles } from "@huggingface/hub";
import { z } from "zod";
import { saveText, writeCacheFile } from "./cache-dir.ts";
import { SetupError } from "./errors.ts";
import { explain, type HubRequest, hubGet, hubUrl, noSuchRevision, readIfThere } from "./hub-requests.ts";

/** A repo at one commit. */
export interface HubSnapshot {
  commit: string;
  /** Every file's path, with its bytes. */
  sizes: Map<string, number>;
  /** Gives the local paths of these files, and downloads those that are missing. */
  fetch(paths: string[]): Promise<string[]>;
}

/** Picks the wanted files from those of the repo. It throws if they will not do. */
type Choose = (paths: string[]) => string[];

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
 * Works in the Hub's usual cache. A revision stays at the commit that was first cached, so what is cached
 * needs no network, and a resumed job meets the same files.
 *
 * The library's own cache functions will not do: they print to stdout, tell no progress and need the network.
 */
export async function hubSnapshot(request: HubRequest): Promise<HubSnapshot> {
  const root = cacheRoot(request);
  const known = await knownCommit(request);
  const { commit, listing } = known ? await listedAt(request, known) : await newest(request);
  if (!(await knownCommit(request))) await saveText(refPath(request), commit);
  const local = (path: string) => join(root, "snapshots", commit, path);
  const files = new Map(listing.map((file) => [file.path, file]));

  async function fetch(paths: string[]): Promise<string[]> {
    const missing = paths.flatMap((path) => (existsSync(local(path)) ? [] : (files.get(path) ?? [])));
    const totalBytes = missing.reduce((sum, { size }) => sum + size, 0);
    let doneBytes = 0;
    const advance = (bytes: number) => {
      doneBytes += bytes;
      request.onProgress({ kind: "download", name: request.repo.name, doneBytes, totalBytes });
    };
    for (const file of missing) {
      const blob = join(root, "blobs", file.blob);
      if (existsSync(blob)) advance(file.size);
      else await writeCacheFile(blob, download(request, commit, file, advance), request.signal);
      await linkToBlob(local(file.path), blob);
    }
    return paths.map(local);
  }
  return { commit, sizes: new Map(listing.map(({ path, size }) => [path, size])), fetch };
}

/** A snapshot may hold only some of the files, so the repo's own list is kept. */
async function listedAt(request: HubRequest, commit: string) {
  const path = join(cacheRoot(request), ".teamtune", `${commit}.json`);
  const saved = await readIfThere(path);
  const listing = saved ? Listing.parse(JSON.parse(saved)) : await askListing(request, commit);
  if (!saved) await saveText(path, JSON.stringify(listing));
  return { commit, listing };
}

/** A mirror may name a commit that it no longer holds. Each file that it serves names the one that it does. */
async function newest(request: HubRequest) {
  const named = await askCommit(request);
  try {
    return await listedAt(request, named);
  } catch (error) {
    const served = error instanceof SetupError && (await servedCommit(request).catch(() => undefined));
    if (!served || served === named) throw error;
    return listedAt(request, served);
  }
}

async function servedCommit(request: HubRequest): Promise<string> {
  const url = fileUrl(request, request.revision ?? "main", "README.md");
  return Hash.parse((await hubGet(request, url, "HEAD")).headers.get("x-repo-commit"));
}

function fileUrl({ repo: { type, name } }: HubRequest, revision: string, path: string): string {
  const place = [revision, ...path.split("/")].map(encodeURIComponent).join("/");
  return `${hubUrl()}/${type === "model" ? "" : `${type}s/`}${name}/resolve/${place}`;
}

/**
 * Gives the local paths of the chosen files. With the Hub out of reach, it chooses among those that another
 * program cached, so `choose` must be able to tell whether they are all there.
 */
export async function hubFiles({ choose, ...request }: HubRequest & { choose: Choose }): Promise<string[]> {
  let snapshot: HubSnapshot;
  try {
    snapshot = await hubSnapshot(request);
  } catch (error) {
    return chooseFromCache(request, choose).catch(() => Promise.reject(error));
  }
  return snapshot.fetch(choose([...snapshot.sizes.keys()]));
}

async function chooseFromCache(request: HubRequest, choose: Choose): Promise<string[]> {
  const folder = join(cacheRoot(request), "snapshots", Hash.parse(await knownCommit(request)));
  const paths = await readdir(folder, { recursive: true });
  return choose(paths.map((path) => path.replaceAll(sep, "/"))).map((path) => join(folder, path));
}

function cacheRoot({ repo }: HubRequest): string {
  return join(getHFHubCachePath(), getRepoFolderName(repo));
}

function refPath(request: HubRequest): string {
  const { revision = "main" } = request;
  if (revision.includes("..")) throw noSuchRevision(request);
  return join(cacheRoot(request), "refs", revision);
}

async function knownCommit(request: HubRequest): Promise<string | undefined> {
  if (/^[0-9a-f]{40}$/.test(request.revision ?? "")) return request.revision;
  return (await readIfThere(refPath(request)))?.trim();
}

async function askCommit(request: HubRequest): Promise<string> {
  const { repo, revision = "main" } = request;
  try {
    const url = `${hubUrl()}/api/${repo.type}s/${repo.name}/revision/${encodeURIComponent(revision)}`;
    return z.object({ sha: Hash }).parse(await (await hubGet(request, url)).json()).sha;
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
      fetch: (url) => hubGet(request, String(url)),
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
  const url = fileUrl(request, commit, file.path);
  try {
    let size = 0;
    for await (const chunk of (await hubGet(request, url)).body ?? []) {
      size += chunk.length;
      advance(chunk.length);
      yield chunk;
    }
    if (size !== file.size) throw new Error(`${file.path} came with ${size} of its ${file.size} bytes`);
  } catch (error) {
    throw explain(request, error);
  }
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
