import { paragraphs } from "../../base/text.ts";
import type { Search } from "../../protocol/search.ts";

export interface Question {
  label: string;
  /** What to write. */
  request: string;
  /** What to write it from, by name. */
  inputs: Record<string, string | undefined>;
  /** The name of the tag that the reply should stand in. */
  output: string;
  temperature?: number;
}

/** Asks the reflection model for one named text. Undefined when it gave nothing whole. */
export async function ask(
  search: Search,
  { request, inputs, output, ...rest }: Question,
): Promise<string | undefined> {
  const [open, close] = [`<${output}>`, `</${output}>`];
  const prompt = paragraphs(
    ...Object.entries(inputs).map(([name, value]) => value && `<${name}>\n${value}\n</${name}>`),
    request,
    `Put your reply between ${open} and ${close}.`,
  );
  const { text, ending } = await search.reflect({ prompt, ...rest });
  if (ending !== "done") return undefined;
  const start = text.lastIndexOf(open);
  const [reply = ""] = text.slice(start < 0 ? 0 : start + open.length).split(close);
  // Inside the tags, a leading clause that ends in a colon is part of the text and no label.
  return (start < 0 ? withoutLabel(reply) : reply.trim()) || undefined;
}

function withoutLabel(reply: string): string {
  return reply
    .replace(/^[*\s]*(?:(?:[\w'-]{1,40} ){0,4}[\w'-]{1,40}\**:[*\s]*)?/, "")
    .trim()
    .replace(/^"([\s\S]*)"$/, "$1");
}
