import { digest, seedFromDigest } from "../../base/digest.ts";
import { parseJson } from "../../base/json.ts";
import { at } from "../../base/lists.ts";
import { type Answer, type Asked, BadRequest } from "../../model/gateway/dialect.ts";
import { HttpFault } from "../../model/gateway/routes.ts";
import type { Message } from "../../model/types.ts";
import { type Runtime, withCallsThrough } from "../../rollout/meeting.ts";
import { rollout } from "../../rollout/rollout.ts";
import { openingMessages, type Task } from "../../tasks/task.ts";
import type { Workbench } from "../workbench.ts";

export function requireServable({ messages, tools, previousId }: Asked): void {
  if (messages.at(-1)?.role !== "user") throw new BadRequest("The last message must be the user's.");
  if (tools.length > 0) throw new BadRequest("The team has its own tools, and takes none from a request.");
  if (previousId !== undefined) throw new BadRequest("No conversation is kept. Send all of its messages.");
}

/** Answers a request as the test phase answered a row. The last message is the row's input. */
export async function replyTo(
  bench: Workbench,
  prompts: Record<string, string>,
  { messages, seed }: Asked,
  left: AbortSignal,
): Promise<Answer & { extra: object }> {
  const [earlier, last] = [messages.slice(0, -1), at(messages, -1)];

  const { task, rows, isTable } = bench.cell;
  const takesText = isTable || typeof rows[0]?.input === "string";
  const input = takesText ? last.content : parseJson(last.content);
  const opening = (): Message[] =>
    input === undefined ? [last] : openingMessages(task, input, bench.cell.team.roles);
  const served: Task = {
    ...task,
    message: () => [...earlier, ...opening()],
    prepare: undefined,
    skipsScoring: () => true,
  };

  const row = { id: "request", input: input ?? last.content, gold: undefined };
  const runtime = whileWaitedFor(bench.runtime("evaluation"), left);
  const record = await rollout(
    {
      ...runtime,
      cell: { ...runtime.cell, task: served },
      programs: { ...runtime.programs, triesOnce: true },
    },
    { prompts },
    row,
    seed ?? seedFromDigest(digest(messages)),
  );

  const { answer, stop_reason, error, usage } = record;
  if (stop_reason === "refused") throw new BadRequest(`The model refused the request: ${error}`);
  if (stop_reason === "task_fault")
    throw new HttpFault(422, `The task could not take this input (${error}).`);
  if (stop_reason === "program_failed") throw new Error(error ?? "");
  return {
    message: { role: "assistant", content: record.final_output },
    finishReason: stop_reason === "cut_off" ? "length" : "stop",
    usage,
    extra: { teamtune: { answer, stop_reason } },
  };
}

/** No further call is paid for once the caller has gone. */
function whileWaitedFor(runtime: Runtime, left: AbortSignal): Runtime {
  const heeding = withCallsThrough(runtime, async (request, model) => {
    left.throwIfAborted();
    return model.complete(request);
  });
  return { ...heeding, cell: { ...runtime.cell, signal: left } };
}
