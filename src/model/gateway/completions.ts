import { z } from "zod";
import { chat, endingOf, usageOf } from "./chat.ts";
import { type Answer, type Dialect, type Heading, parsed } from "./dialect.ts";

const Request = z.looseObject({ prompt: z.string("Give one text").min(1) });

/** Raw completion, for a host that knows what `raw` means. */
export const completions: Dialect = {
  path: "/completions",

  read(body) {
    const { prompt, ...settings } = parsed(Request, body);
    return { ...chat.read({ ...settings, messages: [{ role: "user", content: prompt }] }), raw: true };
  },

  body,
  opening: () => [],
  events: (answer, heading) => [{ data: body(answer, heading) }, { data: "[DONE]" }],
};

function body(answer: Answer, heading: Heading) {
  return {
    ...heading,
    object: "text_completion",
    choices: [{ index: 0, text: answer.message.content, logprobs: null, finish_reason: endingOf(answer) }],
    usage: usageOf(answer),
  };
}
