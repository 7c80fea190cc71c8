import type { Service } from "./options.ts";
import type { Wiki } from "./tools.ts";

/** MediaWiki allows none of these in a title, and would read `|` as a list. */
const NO_TITLE = /^$|[|<>[\]{}\p{Cc}]/u;
const TITLE_BYTES = 255;

export function liveWiki(service: Service, signal: AbortSignal): Wiki {
  const ask = async (query: Record<string, string>) =>
    (await import("./requests.ts")).askWiki(service, query, signal);
  return {
    search: (query, limit) =>
      ask({ generator: "search", gsrsearch: query, gsrlimit: `${limit}`, exintro: "1", exsentences: "2" }),
    async page(title) {
      if (NO_TITLE.test(title) || Buffer.byteLength(title) > TITLE_BYTES) return undefined;
      return (await ask({ titles: title }))[0];
    },
  };
}

/** A wrong address should be told at once, and before any model is paid to ask it. */
export async function requireWiki(service: Service, signal: AbortSignal): Promise<void> {
  await (await import("./requests.ts")).askWiki(service, { titles: "Main Page" }, signal, 1);
}
