import { notInstalled } from "../base/errors.ts";
import { isRecord, parseJson } from "../base/json.ts";
import { CallRegister, runInOrder } from "../model/gateway/call-register.ts";
import type { Message, ToolCall } from "../model/types.ts";
import type { ToolLabel } from "../tasks/tool.ts";
import type { Framework } from "./framework.ts";
import type { LoopRequest } from "./turn.ts";

/** Frameworks end a turn at a call that they cannot place. They are shown this tool instead, and the model is not. */
const MISTAKE = {
  name: "teamtune_mistaken_call",
  description: "Tells the model what was wrong with its call.",
};
/** The longest that a timer can be set for. The one client has the limits that count. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** A turn, as a JavaScript framework is given it. */
export interface PackageTurn extends Pick<LoopRequest, "agent" | "system" | "maxCalls"> {
  messages: Message[];
  /** Their arguments are checked by `run`, so that every framework tells a mistake in the same words. */
  tools: ToolLabel[];
  run(callId: string | undefined): Promise<string>;
  /** Options for an `openai` client, which lead to the gateway. */
  client: { baseURL: string; apiKey: string; fetch: typeof fetch; maxRetries: number; timeout: number };
}

/** A framework whose tool loop is that of an optional package. `load` imports it, and `install` is what to install. */
export function packageFramework(
  name: string,
  install: string,
  load: () => Promise<{ drive(turn: PackageTurn): Promise<void> }>,
): Framework {
  return {
    async start(setting) {
      const { drive } = await load().catch(notInstalled(`--framework ${name}`, install));
      const gateway = await setting.gateway();

      async function loop({
        agent,
        system,
        messages,
        tools,
        maxCalls,
        ask,
        run,
      }: LoopRequest): Promise<void> {
        const register = new CallRegister();
        const failures: unknown[] = [];
        const wellFormed = (called: ToolCall["function"]) =>
          tools.some(({ name }) => name === called.name) && isRecord(parseJson(called.arguments))
            ? called
            : { name: MISTAKE.name, arguments: "{}" };

        const { apiKey, revoke } = gateway.admit({
          async complete(asked) {
            if (failures.length > 0) throw failures[0];
            const completion = await ask(register.restore(asked.messages));
            // Why a reply ended is for the turn to note. The Agents SDK would throw at a filtered one.
            return {
              ...completion,
              finishReason: "stop",
              message: register.show(completion.message, wellFormed),
            };
          },
          onFailure: (error) => failures.push(error),
        });

        async function runCall(id = ""): Promise<string> {
          try {
            const issued = register.issued.get(id);
            if (!issued) throw new Error(`${name} ran a call that the model did not make.`);
            return await runInOrder(issued, run);
          } catch (error) {
            // A framework would hand it to the model, and an outage would pass for a tool's answer.
            failures.push(error);
            return "";
          }
        }

        await drive({
          ...{ agent, system, maxCalls, run: runCall, tools: [...tools, MISTAKE] },
          messages: shownHistory(messages, register, wellFormed),
          client: { ...gateway.within, apiKey, maxRetries: 0, timeout: NO_TIMEOUT_MS },
        })
          .catch((error) => failures.push(error))
          .finally(revoke);
        if (failures.length > 0) throw failures[0];
      }
      return { loop };
    },
  };
}

function shownHistory(
  messages: readonly Message[],
  register: CallRegister,
  disguise: (called: ToolCall["function"]) => ToolCall["function"],
): Message[] {
  // A server may use one id in several messages, so a result belongs to the latest call that has it.
  const shownIds = new Map<string, string>();
  return messages.map((message) => {
    if (message.role === "tool")
      return { ...message, tool_call_id: shownIds.get(message.tool_call_id) ?? message.tool_call_id };
    if (message.role !== "assistant") return message;
    const shown = register.show(message, disguise);
    for (const [index, { id }] of (shown.tool_calls ?? []).entries())
      shownIds.set(message.tool_calls?.[index]?.id ?? "", id);
    return shown;
  });
}
