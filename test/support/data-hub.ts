import { createHash } from "node:crypto";
import { vi } from "vitest";
import { tempDir } from "./files.ts";
import { listen } from "./listen.ts";

export const sha1 = (content) => createHash("sha1").update(content).digest("hex");

/** Keeps a test from the developer's own cache and token. */
export function isolateHub() {
  for (const name of ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HF_HUB_OFFLINE"]) {
    vi.stubEnv(name, undefined);
  }
  vi.stubEnv("HF_HOME", tempDir());
}

/**
 * A Hub on loopback with one data set, whose files are given for each branch or commit. It lists two
 * files to a page, and sends downloads and later pages to a second origin.
 */
export async function startDataHub(repo, branches, sizes = {}) {
  const hub = { requests: [], elsewhere: [], intercept: () => false, branches };
  const filesAt = (commit) =>
    Object.entries(hub.branches).find(([name]) => [name, sha1(name)].includes(commit))?.[1];
  const serve = (log) => (request, response) => {
    log.push(request);
    if (hub.intercept(request, response)) return;
    const { pathname, searchParams } = new URL(request.url, "http://hub");
    const route = /^(?:\/api)?\/datasets\/([^/]+\/[^/]+)\/(revision|tree|resolve)\/([^/]+)\/?(.*)$/.exec(
      pathname,
    );
    if (route?.[1] !== repo) return response.writeHead(401, { "x-error-code": "RepoNotFound" }).end();
    const [, , kind, revision, path] = route.map(decodeURIComponent);
    const files = kind === "revision" ? hub.branches[revision] : filesAt(revision);
    if (!files) return response.writeHead(404, { "x-error-code": "RevisionNotFound" }).end();
    if (kind === "revision") return response.end(JSON.stringify({ sha: sha1(revision) }));
    if (kind === "resolve" && log === hub.elsewhere) return response.end(files[path]);
    if (kind === "resolve") return response.writeHead(302, { location: elsewhere + pathname }).end();

    const start = Number(searchParams.get("cursor"));
    const tree = Object.entries(files).map(([path, content]) => ({
      type: "file",
      path,
      size: sizes[path] ?? Buffer.byteLength(content),
      oid: sha1(content),
    }));
    const next =
      start + 2 < tree.length ? { link: `<${elsewhere}${pathname}?cursor=${start + 2}>; rel="next"` } : {};
    response.writeHead(200, next).end(JSON.stringify(tree.slice(start, start + 2)));
  };
  const elsewhere = await listen(serve(hub.elsewhere));
  vi.stubEnv("HF_ENDPOINT", await listen(serve(hub.requests)));
  return hub;
}
