import type { Message } from "../model/types.ts";
import type { Framework } from "./framework.ts";
import type { Loop } from "./turn.ts";

export const nativeLoop: Loop = async ({ system, messages, maxCalls, ask, run }) => {
  const history: Message[] = [{ role: "system", content: system }, ...messages];
  for (let calls = 0; calls < maxCalls; calls++) {
    const { message } = await ask([...history]);
    if (!message.tool_calls) return;
    history.push(message);
    for (const call of message.tool_calls)
      history.push({ role: "tool", tool_call_id: call.id, content: await run(call) });
  }
};

export const native: Framework = { start: async () => ({ loop: nativeLoop }) };
