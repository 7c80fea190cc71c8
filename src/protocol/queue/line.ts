import { PausedError, SetupError } from "../../base/errors.ts";
import { CallLost } from "../../model/errors.ts";
import { errorOf, type Failure, failureOf } from "./failure.ts";

/** In ticks. A killed process leaves its channel at once; a frozen one, or a lost machine, only falls silent. */
const PATIENCE = { absent: 5, silent: 60, unconfirmed: 2 };
/** By default Valkey drops a subscriber that has 32 MB waiting. */
const MOST_MESSAGE_BYTES = 16e6;

type Question = { call: number; name: string; given: unknown };
type Answer = { call: number; result?: unknown; failure?: Failure };
type Message = Question | Answer;

/** What a line puts on the wire. `body` is a message as JSON, and `index` its place among the sender's. */
export interface Frame {
  /** How many messages the sender has taken in. */
  received: number;
  index?: number;
  body?: string;
  closed?: true;
}

/** The functions that one end offers to the other. */
export type Offer = Record<string, (given: never) => Promise<unknown>>;

/**
 * Calls in both directions between a job and a worker, about one rollout. Valkey keeps none of it: each end
 * holds what it sent until the other confirms it, so a restart of Valkey loses nothing and repeats nothing.
 */
export class Line<Own extends Offer = Offer, Other extends Offer = Offer> {
  offer: Partial<Own> = {};
  readonly #closing = new AbortController();
  readonly signal: AbortSignal = this.#closing.signal;
  readonly #calls = new Map<number, { resolve(result: unknown): void; reject(error: unknown): void }>();
  #unconfirmed: { index: number; body: string }[] = [];
  #sent = 0;
  #received = 0;
  #ticks = { absent: 0, silent: 0, unconfirmed: 0 };

  /** `post` gives false if nobody listens at the other end. */
  constructor(private readonly post: (frame: Frame) => Promise<boolean>) {}

  call<Name extends keyof Other & string>(name: Name, given: Parameters<Other[Name]>[0]) {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      const call = this.#sent;
      this.#send({ call, name, given });
      this.#calls.set(call, { resolve, reject });
    }) as ReturnType<Other[Name]>;
  }

  take({ received, index, body }: Frame): void {
    const unconfirmed = this.#unconfirmed.filter((message) => message.index >= received);
    const isStuck = unconfirmed.length > 0 && unconfirmed.length === this.#unconfirmed.length;
    this.#ticks = { absent: 0, silent: 0, unconfirmed: isStuck ? this.#ticks.unconfirmed : 0 };
    this.#unconfirmed = unconfirmed;
    // A repeat is dropped, and so is what follows a gap, since it will be sent again.
    if (body === undefined || index !== this.#received) return;
    this.#received++;
    const message: Message = JSON.parse(body);
    if ("name" in message) this.#answer(message);
    else this.#settle(message);
  }

  /** About once a second, while Valkey is up. */
  async tick(): Promise<void> {
    const ticks = this.#ticks;
    if (this.#unconfirmed.length > 0 && ++ticks.unconfirmed > PATIENCE.unconfirmed) {
      ticks.unconfirmed = 0;
      for (const message of this.#unconfirmed) this.#post(message);
    }
    ticks.absent = (await this.#post({})) ? 0 : ticks.absent + 1;
    if (ticks.absent >= PATIENCE.absent || ++ticks.silent >= PATIENCE.silent) this.close();
  }

  /** Calls that are open fail with CallLost, and later ones with the reason. */
  close(reason: unknown = new PausedError(LOST)): void {
    if (this.signal.aborted) return;
    this.#post({ closed: true });
    this.#closing.abort(reason);
    for (const { reject } of this.#calls.values()) reject(new CallLost(LOST));
  }

  #settle({ call, result, failure }: Answer): void {
    const caller = this.#calls.get(call);
    this.#calls.delete(call);
    if (failure) caller?.reject(errorOf(failure));
    else caller?.resolve(result);
  }

  async #answer({ call, name, given }: Question): Promise<void> {
    try {
      const offered = Object.hasOwn(this.offer, name) ? this.offer[name] : undefined;
      if (!offered) throw new Error(`The other end of the queue asked for ${name}, which is not offered.`);
      this.#send({ call, result: await offered(given as never) });
    } catch (error) {
      this.#send({ call, failure: failureOf(error) });
    }
  }

  #send(message: Message): void {
    if (this.signal.aborted) return;
    const body = JSON.stringify(message);
    if (Buffer.byteLength(body) > MOST_MESSAGE_BYTES) {
      throw new SetupError({
        problem: `A row, a request or a record is over the queue's limit of ${MOST_MESSAGE_BYTES / 1e6} MB.`,
        mend: "Run this task without --queue.",
      });
    }
    const numbered = { index: this.#sent++, body };
    this.#unconfirmed.push(numbered);
    // A ticket may outlive its job, and is then not worth a wait.
    this.#post(numbered).then((isHeard) => isHeard || this.#received > 0 || this.close());
  }

  #post(frame: Omit<Frame, "received">): Promise<boolean> {
    return this.post({ ...frame, received: this.#received });
  }
}

const LOST = {
  problem: "The worker stopped answering.",
  mend: "See that it has enough memory and time, then run the same command again.",
};
