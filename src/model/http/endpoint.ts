import { TransientError } from "../errors.ts";
import type { ChatRequest, Completion, Endpoint, HttpTarget } from "../types.ts";
import { completionOf } from "./completion.ts";
import { controlFor } from "./control.ts";
import { failureOf, kindOf, rejection, setupFault } from "./failure.ts";
import { lessonFrom } from "./lesson.ts";
import { askForListing } from "./listing.ts";
import { smallerCap } from "./overflow.ts";
import { type Plan, planFor } from "./plan.ts";
import { expectedQuirks, withLesson } from "./quirks.ts";
import type { RawReply } from "./route.ts";
import { asValue, ServerError } from "./server-error.ts";
import { Transport } from "./transport.ts";

/** OpenAI's reasoning models can tell of a reply that was cut off by a 400. */
const CAP_REACHED = /could not finish the message because max_tokens/i;

/**
 * A model behind an OpenAI-compatible server. It learns the server's ways from its refusals.
 * `onSideCall` is told of each reply that was billed but is no caller's.
 */
export function httpEndpoint(target: HttpTarget, onSideCall: (completion: Completion) => void): Endpoint {
  const { id: model, timeoutMs } = target;
  const transport = new Transport(target);
  let known = expectedQuirks(target);

  async function send({ route, body }: Plan, signal: AbortSignal): Promise<RawReply | ServerError> {
    const post = { body, assembler: route.assembler?.() };
    const answer = await transport.exchange({ path: route.path, post, timeoutMs, signal }).catch(asValue);
    if (answer instanceof ServerError)
      return CAP_REACHED.test(answer.message)
        ? { content: "", calls: [], extras: {}, finishReason: "length" }
        : answer;
    const reply = route.read(answer);
    if (!reply) throw new TransientError("its reply was not a chat completion");
    return reply;
  }

  /** Changes the request for as long as the refusals say how, and gives the first one that does not. */
  async function negotiate(asked: ChatRequest, signal: AbortSignal): Promise<Completion | ServerError> {
    let quirks = known;
    let { maxTokens } = asked;
    for (;;) {
      const plan = planFor({ ...asked, maxTokens }, quirks, target);
      const reply = await send(plan, signal);
      if (!(reply instanceof ServerError)) {
        // Only a lesson that worked is kept, so that a misread error cannot change other rows' requests.
        known = withLesson(known, quirks);
        const completion = completionOf(reply, plan.request, model);
        const notices = [...plan.notices, ...(completion.notices ?? [])];
        if (maxTokens !== asked.maxTokens)
          notices.push(`The output cap of some calls was lowered to fit the context window of ${model}.`);
        return { ...completion, notices };
      }
      const kind = kindOf(reply);
      const lesson = (kind === "doubtful" || kind === "setup") && lessonFrom(reply, plan);
      const cap = kind === "too_long" && smallerCap(reply, plan.request);
      if (lesson) quirks = withLesson(quirks, lesson);
      else if (cap) maxTokens = cap;
      else return reply;
    }
  }

  /** A refusal is a row's own only if a control request passes, and the row's is then refused again. */
  async function settleDoubt(request: ChatRequest, signal: AbortSignal): Promise<Completion> {
    const control = await negotiate(controlFor(request), signal);
    if (control instanceof ServerError) {
      const meetsEveryRow = ["too_long", "filtered"].includes(kindOf(control));
      throw meetsEveryRow ? setupFault(control, target) : failureOf(control, target);
    }
    onSideCall(control);
    const outcome = await negotiate(request, signal);
    if (!(outcome instanceof ServerError)) return outcome;
    throw kindOf(outcome) === "doubtful" ? rejection(outcome, target) : failureOf(outcome, target);
  }

  return {
    async open(signal) {
      const { facts, provider } = await askForListing(transport, target, signal);
      if (!known.provider) known = withLesson(known, expectedQuirks({ provider }));
      return facts;
    },

    async complete(request, signal) {
      const outcome = await negotiate(request, signal);
      if (!(outcome instanceof ServerError)) return outcome;
      if (kindOf(outcome) === "doubtful") return settleDoubt(request, signal);
      throw failureOf(outcome, target);
    },

    close: () => transport.close(),
  };
}
