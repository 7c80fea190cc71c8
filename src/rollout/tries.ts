import { digest } from "../base/digest.ts";
import { type Program, ProgramLost } from "../frameworks/program.ts";
import type { Model } from "../model/client.ts";
import { type AroundCall, type Runtime, withCallsThrough } from "./meeting.ts";
import type { RolloutRecord } from "./record.ts";
import type { Try } from "./visit.ts";

const MOST_TRIES = { failed: 2, lost: 3, impatient: 10 };
const IMPATIENCE =
  "On some rows the program stopped waiting for the model, so their scores may depend on its speed. Raise the program's time limits.";

/** Tries a row afresh until its record tells of the prompts, and not of luck or of the model's speed. */
export async function withTries(
  runtime: Runtime,
  program: Program,
  attempt: (runtime: Runtime, thisTry: Try) => Promise<RolloutRecord>,
): Promise<RolloutRecord> {
  const { triesOnce, onCrash, onNotice } = runtime.programs;
  if (triesOnce) return attempt(runtime, { program, isLastTry: false });
  const memory = new Memory();
  const steady = withCallsThrough(runtime, memory.around);
  const spent = { failed: 0, lost: 0, impatient: 0 };
  let failedBefore: RolloutRecord | undefined;

  while (true) {
    const thisTry: Try = { program, isLastTry: spent.lost === MOST_TRIES.lost - 1 };
    const record = await attempt(steady, thisTry);
    runtime.cell.signal.throwIfAborted();
    const { failure, leftACall } = thisTry;
    const { askedAnew, strayed } = memory.endTry();
    // Its requests changed, as when they hold the time. It must not gain from a second draw.
    if (failedBefore && strayed) return failedBefore;

    // Next time the replies come at once, which tells a time-out from a call that was cancelled on purpose.
    if (leftACall && askedAnew && !(failure instanceof ProgramLost)) {
      if (!strayed && ++spent.impatient < MOST_TRIES.impatient) continue;
      onNotice(IMPATIENCE);
      return { ...record, notices: [...record.notices, IMPATIENCE].sort() };
    }
    if (!failure) return record;
    const kind = failure instanceof ProgramLost ? "lost" : "failed";
    if (++spent[kind] === MOST_TRIES[kind] || thisTry.isLastTry) return record;
    failedBefore = kind === "failed" ? record : undefined;
    onCrash(`A row is tried again. ${record.error}`);
  }
}

/** The replies of a row's tries. Even with no cache, a further try is not billed for the same request. */
class Memory {
  readonly #replies = new Map<string, ReturnType<Model["complete"]>>();
  #earlier = new Set<string>();
  #asked = new Set<string>();

  readonly around: AroundCall = (request, model) => {
    const key = digest(request);
    const reply = this.#replies.get(key) ?? model.complete(request);
    this.#replies.set(key, reply);
    this.#asked.add(key);
    return reply;
  };

  /** It has `strayed` if it asked something new, and left out something that the try before had asked. */
  endTry() {
    const [earlier, asked] = [this.#earlier, this.#asked];
    [this.#earlier, this.#asked] = [asked, new Set()];
    const askedAnew = [...asked].some((key) => !earlier.has(key));
    return { askedAnew, strayed: askedAnew && [...earlier].some((key) => !asked.has(key)) };
  }
}
