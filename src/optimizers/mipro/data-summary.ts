import { asText } from "../../base/text.ts";
import type { Search } from "../../protocol/search.ts";
import { wholeRow } from "../role-view.ts";
import { ask } from "./ask.ts";

export const MOST_BATCHES = 10;
const MOST_EMPTY_REPLIES = 5;
const NOTHING_NEW = /^\W*complete\b/i;

/** Two or three sentences on what the train rows are like, from notes taken batch by batch. */
export async function summarizeData(search: Search, batchSize: number): Promise<string | undefined> {
  const batch = (index: number) =>
    search.train
      .slice(index * batchSize, (index + 1) * batchSize)
      .map((row) => asText(wholeRow(row)))
      .join("\n");

  let notes = await ask(search, {
    label: "data 0",
    inputs: { rows: batch(0) },
    request:
      "These rows come from one data set. Note what most of them share in subject, content, form and length, and what task they probably serve.",
    output: "notes",
    verbatim: true,
  });
  if (notes === undefined) return undefined;

  let emptyReplies = 0;
  for (let index = 1; index < MOST_BATCHES && batch(index) && emptyReplies < MOST_EMPTY_REPLIES; index++) {
    const addition: string | undefined = await ask(search, {
      label: `data ${index}`,
      inputs: { rows: batch(index), notes_so_far: notes },
      request:
        "Here are more rows of a data set, and notes on earlier ones. Add what the notes miss. If they miss nothing, write only COMPLETE.",
      output: "notes",
      verbatim: true,
    });
    if (addition === undefined) break;
    if (NOTHING_NEW.test(addition)) emptyReplies++;
    else notes += `\n${addition}`;
  }

  return ask(search, {
    label: "data summary",
    inputs: { notes },
    request: "Condense these notes on a data set into two or three sentences.",
    output: "summary",
  });
}
