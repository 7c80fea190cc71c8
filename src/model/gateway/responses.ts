import { z } from "zod";
import { chat } from "./chat.ts";
import { type Answer, Content, type Dialect, type Heading, parsed, type StreamEvent } from "./dialect.ts";

const Item = z.discriminatedUnion("type", [
  z.object({ type: z.literal("message").optional(), role: z.string(), content: Content }),
  z.object({
    type: z.literal("function_call"),
    call_id: z.string(),
    name: z.string(),
    arguments: z.string(),
  }),
  z.object({ type: z.literal("function_call_output"), call_id: z.string(), output: Content }),
]);
const Typed = z.looseObject({ type: z.string() });

const Request = z.looseObject({
  instructions: z.string().nullish(),
  input: z.preprocess(
    (input) => (typeof input === "string" ? [{ role: "user", content: input }] : input),
    z.array(Item),
  ),
  tools: z.array(Typed).nullish(),
  tool_choice: z.union([z.string(), Typed]).nullish(),
  text: z.object({ format: Typed.nullish(), verbosity: z.string().nullish() }).nullish(),
  reasoning: z.object({ effort: z.string().nullish() }).nullish(),
  previous_response_id: z.string().nullish(),
  conversation: z.null("It is not kept here; send the messages").optional(),
  prompt: z.null("It is not kept here; send its text").optional(),
});

/** The Responses API, which is read by putting a request in the chat API's terms. */
export const responses: Dialect = {
  path: "/responses",

  read(body) {
    const request = parsed(Request, body);
    const { instructions, input, tools, tool_choice, text, reasoning } = request;
    const { model, temperature, top_p, stream, parallel_tool_calls } = request;
    const asked = chat.read({
      ...{ model, temperature, top_p, stream, parallel_tool_calls },
      messages: [
        ...(instructions ? [{ role: "system", content: instructions }] : []),
        ...input.map(chatMessage),
      ],
      tools: tools?.map(nested),
      tool_choice: tool_choice && typeof tool_choice === "object" ? nested(tool_choice) : tool_choice,
      response_format: text?.format?.type === "json_schema" ? nested(text.format) : text?.format,
      verbosity: text?.verbosity,
      reasoning_effort: reasoning?.effort,
      max_tokens: request.max_output_tokens,
    });
    return {
      ...asked,
      hasInstructions: Boolean(instructions),
      previousId: request.previous_response_id ?? undefined,
    };
  },

  body: responseOf,

  opening: (heading) => [event("response.created", 0, { response: started(heading) })],

  events(answer, heading) {
    const response = responseOf(answer, heading);
    const ofItems = response.output.flatMap((item, output_index): [string, object][] => {
      const place = { item_id: item.id, output_index };
      const added = (blank: object): [string, object] => [
        "output_item.added",
        { output_index, item: { ...item, status: "in_progress", ...blank } },
      ];
      const done: [string, object] = ["output_item.done", { output_index, item }];
      if ("arguments" in item) {
        return [
          added({ arguments: "" }),
          ["function_call_arguments.delta", { ...place, delta: item.arguments }],
          ["function_call_arguments.done", { ...place, name: item.name, arguments: item.arguments }],
          done,
        ];
      }
      const [inPart, text] = [{ ...place, content_index: 0, logprobs: [] }, answer.message.content];
      return [
        added({ content: [] }),
        ["content_part.added", { ...inPart, part: textPart("") }],
        ["output_text.delta", { ...inPart, delta: text }],
        ["output_text.done", { ...inPart, text }],
        ["content_part.done", { ...inPart, part: textPart(text) }],
        done,
      ];
    });
    const all: [string, object][] = [...ofItems, [response.status, { response }]];
    return all.map(([type, data], index) => event(`response.${type}`, index + 1, data));
  },
};

function chatMessage(item: z.output<typeof Item>): object {
  if (item.type === "function_call_output")
    return { role: "tool", tool_call_id: item.call_id, content: item.output };
  if (item.type === "function_call")
    return { role: "assistant", tool_calls: [{ id: item.call_id, function: item }] };
  return item;
}

/** `{ type: "function", name }` here is `{ type: "function", function: { name } }` there. */
function nested({ type, ...rest }: z.output<typeof Typed>): object {
  return { type, [type]: rest };
}

function event(type: string, sequence_number: number, data: object): StreamEvent {
  return { event: type, data: { type, sequence_number, ...data } };
}

function textPart(text: string) {
  return { type: "output_text", text, annotations: [] };
}

function started({ id, model, created }: Heading) {
  const settings = { tools: [], tool_choice: "auto", parallel_tool_calls: true };
  return {
    id,
    object: "response",
    created_at: created,
    model,
    status: "in_progress",
    output: [],
    ...settings,
  };
}

function responseOf(
  { message: { content, tool_calls = [] }, finishReason, usage }: Answer,
  heading: Heading,
) {
  const status = "completed";
  const said = {
    type: "message",
    id: `msg_${heading.id}`,
    role: "assistant",
    status,
    content: [textPart(content)],
  };
  const calls = tool_calls.map(({ id, function: called }) => ({
    ...{ type: "function_call", id: `fc_${id}`, call_id: id, status },
    ...called,
  }));
  const isCut = finishReason === "length";
  return {
    ...started(heading),
    status: isCut ? "incomplete" : status,
    incomplete_details: isCut ? { reason: "max_output_tokens" } : null,
    output: content === "" && calls.length > 0 ? calls : [said, ...calls],
    usage: {
      input_tokens: usage.input_tokens,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: usage.output_tokens,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: usage.total_tokens,
    },
  };
}
