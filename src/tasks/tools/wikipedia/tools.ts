import { z } from "zod";
import { quote } from "../../../base/text.ts";
import { oneLine } from "../../scorers/free-text.ts";
import { defineTool, type Tool } from "../../tool.ts";

export interface Page {
  title: string;
  text: string;
  isDisambiguation?: boolean;
}

export interface Wiki {
  /** Best first, each with its first two sentences. */
  search(query: string, limit: number): Promise<Page[]>;
  page(title: string): Promise<Page | undefined>;
}

/** The wiki will not take this one query, which is the agent's to mend. */
export class QueryFault extends Error {}

export const PAGE_CHARS = 4000;
/** Wikipedia's own limit. */
const QUERY_CHARS = 300;
const MEANING_CHARS = 150;
const MOST_HITS = 10;
const MEANINGS = { search: 3, page: 5 };

const SEARCH = {
  name: "wikipedia_search",
  description: "Searches Wikipedia. Gives the title and first two sentences of each article that it finds.",
};
const PAGE = {
  name: "wikipedia_page",
  description: `Reads the first ${PAGE_CHARS} characters of a Wikipedia article.`,
};
export const WIKIPEDIA_TOOLS = [SEARCH, PAGE];

export function wikipediaTools(wiki: Wiki): Tool[] {
  async function hitLine({ title, text, isDisambiguation }: Page): Promise<string> {
    if (!isDisambiguation) return `- ${title}: ${oneLine(text)}`;
    return `- ${title}: ${meanings((await wiki.page(title))?.text ?? "", MEANINGS.search)}`;
  }

  const search = defineTool({
    ...SEARCH,
    parameters: z.object({
      query: z.string().describe("A few key words, such as a name."),
      top_k: z.coerce.number().default(3).describe(`How many articles, at most ${MOST_HITS}.`),
    }),
    async run({ query, top_k }) {
      const words = oneLine(query);
      if (words === "" || cut(words, QUERY_CHARS) !== words)
        return `ERROR: A query must have 1 to ${QUERY_CHARS} characters.`;
      try {
        const hits = await wiki.search(words, Math.min(MOST_HITS, Math.max(1, Math.floor(top_k))));
        return (await Promise.all(hits.map(hitLine))).join("\n") || `No article matches ${quote(words)}.`;
      } catch (error) {
        if (error instanceof QueryFault) return `ERROR: ${error.message}`;
        throw error;
      }
    },
  });

  const page = defineTool({
    ...PAGE,
    parameters: z.object({ title: z.string().describe("The article's exact title.") }),
    async run({ title }) {
      const found = await wiki.page(oneLine(title));
      if (!found) return `ERROR: No article has the title ${quote(title)}. Search for it first.`;
      if (found.isDisambiguation)
        return `ERROR: ${quote(found.title)} is ${meanings(found.text, MEANINGS.page)}`;
      return cut(found.text, PAGE_CHARS);
    },
  });
  return [search, page];
}

/** As plain text, such a page has a meaning to a line, under headings and leads such as "X may refer to:". */
function meanings(text: string, count: number): string {
  const lines = text.split("\n").map(oneLine);
  const listed = lines.filter((line) => !/^$|^=|:$/.test(line)).slice(0, count);
  return `a disambiguation page, which lists: ${listed.map((line) => cut(line, MEANING_CHARS)).join("; ")}`;
}

/** Counts code points, so that no character is halved. */
function cut(text: string, chars: number): string {
  const kept = [...text.slice(0, 2 * chars)].slice(0, chars).join("");
  return kept === text ? text : `${kept}...`;
}
