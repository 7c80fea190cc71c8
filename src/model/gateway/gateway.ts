import { randomBytes } from "node:crypto";
import type { Context } from "hono";
import { SetupError } from "../../base/errors.ts";
import { RefusedError } from "../errors.ts";
import type { Message } from "../types.ts";
import { type Answer, type Asked, BadRequest, type Dialect } from "./dialect.ts";
import { LOOPBACK, listen } from "./listen.ts";
import { responses } from "./responses.ts";
import { bearerOf, HttpFault, openAiRoutes } from "./routes.ts";

const MOST_BODY_BYTES = 32 * 2 ** 20;

/** What stands behind one token: one rollout's or one adapter's way to the model, and to the task's tools. */
export interface Host {
  /** `left` is aborted if the caller gives up waiting. */
  complete(asked: Asked, left: AbortSignal): Promise<Answer>;
  callTool?(name: string, json: string, agent: string | undefined): Promise<string>;
  /** What `model_hub` may know of the models. */
  registry?(query: Record<string, string>): object;
  /** Told of each request that failed, since a caller may catch the error and carry on. */
  onFailure(error: unknown): void;
}

export interface Gateway {
  /** Gives the key that leads to this host, until it is revoked. */
  admit(host: Host): { apiKey: string; revoke(): void };
  /** The base URL for another process. The port is opened on first use. */
  url(): Promise<string>;
  /** The same routes for a client in this process, which needs no socket and meets none of its time limits. */
  within: { baseURL: string; fetch: typeof fetch };
  close(): Promise<void>;
}

/** The OpenAI-compatible way into the one client, for frameworks and outside programs. */
export function createGateway(moreDialects: readonly Dialect[] = []): Gateway {
  const guests = new Map<string, { host: Host; conversations: Map<string, Message[]> }>();
  let listening: ReturnType<typeof listen> | undefined;

  function guestOf(context: Context) {
    const guest = guests.get(bearerOf(context));
    if (guest) return guest;
    throw new HttpFault(401, "Use the key that came with the row or the run. It holds only until that ends.");
  }

  const app = openAiRoutes(
    {
      model: "teamtune",
      mostBodyBytes: MOST_BODY_BYTES,
      streamsEarly: false,
      admit: guestOf,
      async answer(asked, context, { id }) {
        const { host, conversations } = guestOf(context);
        const earlier = asked.previousId === undefined ? [] : conversations.get(asked.previousId);
        if (!earlier) throw new BadRequest("previous_response_id names no reply of this row.");
        const lead = asked.hasInstructions ? 1 : 0;
        const messages = asked.messages.toSpliced(lead, 0, ...earlier);
        const answer = await host.complete({ ...asked, messages }, context.req.raw.signal);
        if (context.req.path.endsWith(responses.path))
          conversations.set(id, [...messages.slice(lead), answer.message]);
        return answer;
      },
      onError(error, context) {
        // Clients probe for routes of other servers, and go on without them.
        const isProbe = error instanceof HttpFault && context.req.method === "GET";
        // A caller that died while it sent its body has asked nothing. Its ending is judged where it is run.
        const brokeOff = context.req.raw.signal.aborted && Object(error).code === "ECONNRESET";
        if (!isProbe && !brokeOff) guests.get(bearerOf(context))?.host.onFailure(asOurs(error));
        return error;
      },
    },
    moreDialects,
  );

  app.get("/v1/registry", (context) =>
    context.json(guestOf(context).host.registry?.(context.req.query()) ?? {}),
  );

  app.post("/v1/tools/:name", async (context) => {
    const { req } = context;
    const result = await guestOf(context).host.callTool?.(
      req.param("name"),
      await req.text(),
      req.query("agent"),
    );
    return context.json({ result });
  });

  return {
    admit(host) {
      const apiKey = `teamtune-${randomBytes(24).toString("hex")}`;
      guests.set(apiKey, { host, conversations: new Map() });
      return { apiKey, revoke: () => void guests.delete(apiKey) };
    },
    async url() {
      listening ??= listen(app);
      return (await listening).url;
    },
    within: { baseURL: `http://${LOOPBACK}/v1`, fetch: async (input, init) => app.request(input, init) },
    async close() {
      (await listening)?.server.close().closeAllConnections();
    },
  };
}

/** A request that is too large is the prompts' doing. One that cannot be passed on is no score of theirs. */
function asOurs(error: unknown): unknown {
  if (error instanceof HttpFault && error.status === 413) return new RefusedError("too_long", error.message);
  if (!(error instanceof BadRequest || error instanceof HttpFault)) return error;
  return new SetupError({
    problem: `The program sent a request that the gateway cannot pass on. ${error.message}`,
    mend: "Change that call, or make it with a client and a key of the program's own.",
  });
}
