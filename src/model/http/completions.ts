import { z } from "zod";
import { without } from "../../base/records.ts";
import { chat } from "./chat.ts";
import type { Route } from "./route.ts";

const Reply = z.looseObject({ choices: z.tuple([z.looseObject({ text: z.string() })], z.unknown()) });

/** Goes on from a text, with no chat template. Its settings and its usage are spelled as the chat route's are. */
export const completions: Route = {
  path: "/completions",
  lacks: [],
  capFields: () => ["max_tokens"],
  conversation: ({ messages }) => ({ prompt: messages[0]?.content }),
  settings: (request, provider) => without(chat.settings(request, provider), ["stream", "stream_options"]),

  read(body) {
    const { data } = Reply.safeParse(body);
    if (!data) return undefined;
    const [choice] = data.choices;
    return chat.read({ ...data, choices: [{ ...choice, message: { content: choice.text } }] });
  },
};
