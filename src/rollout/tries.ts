import { digest } from "../base/digest.ts";
import { type Program, ProgramError, ProgramFailed } from "../frameworks/program.ts";
import type { Model } from "../model/client.ts";
import { type Runtime, type Speaker, withSpeakers } from "./meeting.ts";
import type { Try } from "./visit.ts";

const MOST_TRIES = { failed: 2, lost: 3 };

/** Tries a row afresh while its program crashes or hangs. */
export async function withTries<Result>(
  runtime: Runtime,
  program: Program,
  attempt: (runtime: Runtime, thisTry: Try) => Promise<Result>,
): Promise<Result> {
  const steady = withSpeakers(runtime, remembering);
  for (let tries = 1; ; tries++) {
    const isFinal = (error: ProgramError) =>
      tries >= MOST_TRIES[error instanceof ProgramFailed ? "failed" : "lost"];
    try {
      return await attempt(steady, { program, isFinal, isLastTry: tries === MOST_TRIES.lost });
    } catch (error) {
      runtime.cell.signal.throwIfAborted();
      if (!(error instanceof ProgramError)) throw error;
      runtime.programs.onCrash(`A row is tried again. ${program.title} ${error.message}`);
    }
  }
}

/** Even with no cache, a further try pays nothing twice, and gets no second chance at a better reply. */
function remembering({ model, decoding }: Speaker): Speaker {
  const replies = new Map<string, ReturnType<Model["complete"]>>();
  const complete: Model["complete"] = (request) => {
    const key = digest(request);
    const reply = replies.get(key) ?? model.complete(request);
    replies.set(key, reply);
    return reply;
  };
  return { decoding, model: { ...model, complete } };
}
