import { canonicalJson } from "../../base/digest.ts";
import { parseJson } from "../../base/json.ts";
import { type AssistantMessage, callsOf, type Message, type ToolCall } from "../types.ts";

type Called = ToolCall["function"];

export interface IssuedCall {
  /** As the model wrote them. */
  call: ToolCall;
  message: AssistantMessage;
  shown: Called;
  /** The calls of the same message, this one included. */
  batch: IssuedCall[];
  /** Once it has been run, or sent back with its result. */
  result?: string;
  running?: Promise<string>;
}

/**
 * The tool calls that a caller was shown. Frameworks rebuild a history from what they parsed, which loses what
 * servers demand back, such as signed reasoning. So a call is shown under an id of ours, and is sent on whole.
 */
export class CallRegister {
  readonly issued = new Map<string, IssuedCall>();

  show(message: AssistantMessage, disguise = (called: Called) => called): AssistantMessage {
    if (!message.tool_calls) return message;
    const batch: IssuedCall[] = [];
    const tool_calls = message.tool_calls.map((call): ToolCall => {
      const issued = { call, message, batch, shown: disguise(call.function) };
      const id = `call_teamtune_${this.issued.size}`;
      batch.push(issued);
      this.issued.set(id, issued);
      return { id, type: "function", function: issued.shown };
    });
    return { role: "assistant", content: message.content, tool_calls };
  }

  restore(messages: readonly Message[]): Message[] {
    return joined(messages, this.issued).map((message) => {
      if (message.role === "tool") {
        const issued = this.issued.get(message.tool_call_id);
        if (!issued) return message;
        issued.result ??= message.content;
        return { ...message, tool_call_id: issued.call.id };
      }
      const original = this.issued.get(callsOf(message)[0]?.id ?? "")?.message;
      if (!original) return message;
      const tool_calls = callsOf(message).map((sent) => {
        const issued = this.issued.get(sent.id);
        if (!issued) return sent;
        return sameCall(sent.function, issued.shown)
          ? issued.call
          : { ...issued.call, function: sent.function };
      });
      return { ...original, content: message.content, tool_calls };
    });
  }
}

export function sameCall(a: Called, b: Called): boolean {
  const meaning = (json: string) => canonicalJson(parseJson(json) ?? json);
  return a.name === b.name && meaning(a.arguments) === meaning(b.arguments);
}

/** The Responses API and the Agents SDK split one message into its text and its calls. */
function joined(messages: readonly Message[], issued: ReadonlyMap<string, IssuedCall>): Message[] {
  const whole: Message[] = [];
  for (const message of messages) {
    const [before, calls] = [whole.at(-1), callsOf(message)];
    const isRest =
      before?.role === "assistant" &&
      message.content === "" &&
      calls.length > 0 &&
      (before.tool_calls !== undefined || before.content === issued.get(calls[0]?.id ?? "")?.message.content);
    if (isRest) whole[whole.length - 1] = { ...before, tool_calls: [...callsOf(before), ...calls] };
    else whole.push(message);
  }
  return whole;
}

/** Frameworks run a message's calls at once. An edit and a test of it must run in the order they were written. */
export function runInOrder(wanted: IssuedCall, run: (call: ToolCall) => Promise<string>): Promise<string> {
  let last = Promise.resolve("");
  for (const issued of wanted.batch.slice(0, wanted.batch.indexOf(wanted) + 1)) {
    issued.running ??= last.then(async () => {
      issued.result = await run(issued.call);
      return issued.result;
    });
    last = issued.running;
  }
  return last;
}
