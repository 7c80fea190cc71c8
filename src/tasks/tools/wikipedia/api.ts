import { z } from "zod";
import { messageOf } from "../../../base/errors.ts";
import { parseJson } from "../../../base/json.ts";
import { TransientError } from "../../../model/errors.ts";
import { failedResponse } from "../../../model/http/server-error.ts";
import type { Service } from "./options.ts";
import { PAGE_CHARS, type Page, QueryFault } from "./tools.ts";

const TIMEOUT_MS = 30_000;
const PLAIN_PAGES = {
  action: "query",
  format: "json",
  formatversion: "2",
  redirects: "1",
  prop: "extracts|pageprops",
  ppprop: "disambiguation",
  explaintext: "1",
};
/** Enough UTF-16 units to show a page's start, and to tell that there is more. */
const KEPT_UNITS = 2 * PAGE_CHARS + 1;
/** The codes that blame the query. Any other error is the service's, and must not become a score. */
const BAD_QUERY = /^(?:cirrussearch-(?!.*(?:busy|backend))|missingparam$)/;

const Refusal = z.object({ error: z.object({ code: z.string(), info: z.string().optional() }) });
const Article = z.object({
  title: z.string(),
  extract: z.string(),
  /** A search's pages come in the order of their ids. This is their rank. */
  index: z.number().default(0),
  pageprops: z.object({ disambiguation: z.unknown() }).optional(),
});
const NoArticle = z.union(
  ["missing", "invalid", "special"].map((flag) => z.object({ [flag]: z.literal(true) })),
);
const Answer = z.object({
  batchcomplete: z.literal(true),
  query: z
    .object({ pages: z.array(z.union([NoArticle.transform(() => []), Article])).optional() })
    .optional(),
});

/** One request to MediaWiki's query API, for the plain text of the pages that `query` selects. */
export async function fetchPages(
  { url, userAgent }: Service,
  query: Record<string, string>,
  signal: AbortSignal,
): Promise<Page[]> {
  let response: Response;
  let text: string;
  try {
    response = await fetch(`${url}?${new URLSearchParams({ ...PLAIN_PAGES, ...query })}`, {
      headers: { "user-agent": userAgent },
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    text = await response.text();
  } catch (error) {
    throw new TransientError(messageOf((error as Error).cause ?? error));
  }

  const body = parseJson(text);
  const answer = response.ok ? Answer.safeParse(body).data : undefined;
  if (answer) {
    const articles = (answer.query?.pages ?? []).flat().sort((a, b) => a.index - b.index);
    return articles.map(({ title, extract, pageprops }) => ({
      title,
      text: extract.slice(0, KEPT_UNITS),
      isDisambiguation: pageprops?.disambiguation !== undefined,
    }));
  }
  const refusal = Refusal.safeParse(body).data?.error;
  if (refusal && BAD_QUERY.test(refusal.code)) throw new QueryFault(refusal.info ?? refusal.code);
  // The body is not quoted: an error page may repeat the User-Agent, and so the contact.
  const reason = response.ok
    ? "its reply is not that of MediaWiki with TextExtracts"
    : `HTTP ${response.status}`;
  const { waitMs } = failedResponse(response.status, Object.fromEntries(response.headers), "");
  throw new TransientError(refusal?.code ?? reason, { waitMs });
}
