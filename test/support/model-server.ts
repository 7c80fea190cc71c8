import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { tempDir } from "./files.ts";

/**
 * A simulated model behind a real OpenAI-compatible server on loopback, closed when the test ends.
 *
 * `script` gets each request's body, with `system`, `user` (the last user message) and `headers` added.
 * It returns a text, or any of:
 *   text, toolCalls: [[name, args]], finishReason, message, usage   a completion
 *   status, body, headers                                           any other response
 *   events, cut                                                     a stream; `cut` breaks the connection after it
 *   delayMs, hang, reset                                            how the response comes
 *
 * `models` holds ids, or whole entries of the list. A request to /responses has `input` and no `messages`.
 */
export async function startModelServer(
  script,
  { models = ["simulated", "writer"], window, path = "/v1" } = {},
) {
  const server = { url: "", requests: [], inFlight: 0, mostInFlight: 0, script };

  const http = createServer(async (request, response) => {
    const send = (status, body, headers = {}) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    };
    if (request.url === `${path}/models`)
      return send(200, { data: models.map((id) => (id.id ? id : { id, max_model_len: window })) });
    if (![`${path}/chat/completions`, `${path}/responses`].includes(request.url))
      return send(404, { error: { message: "No such route" } });

    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const messages = request.url.endsWith("/responses") ? body.input : body.messages;
    const asked = {
      ...body,
      system: messages.find(({ role }) => role === "system")?.content,
      user: messages.findLast(({ role }) => role === "user")?.content,
    };
    Object.defineProperties(asked, { headers: { value: request.headers }, body: { value: body } });
    server.requests.push(asked);
    server.mostInFlight = Math.max(server.mostInFlight, ++server.inFlight);
    const scripted = await server.script(asked);
    const reply = typeof scripted === "string" ? { text: scripted } : scripted;
    if (reply.hang) await once(response, "close");
    if (reply.delayMs) await sleep(reply.delayMs);
    server.inFlight--;
    if (reply.reset || reply.hang) return request.socket.destroy();
    if (reply.events) return sendStream(response, reply);
    if (reply.status)
      return send(reply.status, reply.body ?? { error: { message: "Simulated failure" } }, reply.headers);
    send(200, completion(reply, body));
  });

  await once(http.listen(0, "127.0.0.1"), "listening");
  server.url = `http://127.0.0.1:${http.address().port}${path}`;
  server.close = () => {
    http.close();
    http.closeAllConnections();
  };
  onTestFinished(server.close);
  return server;
}

/** An object is sent as a data event, and a text or bytes as they are. */
async function sendStream(response, { events, cut }) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of events) {
    const isRaw = typeof event === "string" || Buffer.isBuffer(event);
    await new Promise((sent) => response.write(isRaw ? event : `data: ${JSON.stringify(event)}\n\n`, sent));
    if (response.destroyed) return;
  }
  if (cut) response.destroy();
  else response.end();
}

function completion({ text = null, toolCalls, finishReason, message, usage }, request) {
  const tool_calls = toolCalls?.map(([name, args], index) => ({
    id: `call_${request.messages.length}_${index}`,
    type: "function",
    function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
  }));
  return {
    choices: [
      {
        message: { role: "assistant", content: text, tool_calls, ...message },
        finish_reason: finishReason ?? (toolCalls ? "tool_calls" : "stop"),
      },
    ],
    usage: usage === undefined ? { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 } : usage,
  };
}

/** The options of work on that server: one call at a time, none from the cache, in a new folder. */
export const inOrderOn = (server) => ({
  model: "simulated",
  baseUrl: server.url,
  out: tempDir(),
  concurrency: 1,
  cache: false,
});
