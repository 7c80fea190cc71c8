import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onTestFinished } from "vitest";

/**
 * A simulated model behind a real OpenAI-compatible server on loopback, closed when the test ends.
 *
 * `script` gets each request's body, with `system`, `user` (the last user message) and `headers` added.
 * It returns a text, or any of:
 *   text, toolCalls: [[name, args]], finishReason, message, usage   a completion
 *   status, body, headers                                           any other response
 *   delayMs, hang, reset                                            how the response comes
 */
export async function startModelServer(script, { models = ["simulated", "writer"], window } = {}) {
  const server = { url: "", requests: [], inFlight: 0, mostInFlight: 0, script };

  const http = createServer(async (request, response) => {
    const send = (status, body, headers = {}) => {
      response.writeHead(status, { "content-type": "application/json", ...headers });
      response.end(typeof body === "string" ? body : JSON.stringify(body));
    };
    if (request.url === "/v1/models")
      return send(200, { data: models.map((id) => ({ id, max_model_len: window })) });
    if (request.url !== "/v1/chat/completions") return send(404, { error: { message: "No such route" } });

    const body = await json(request).catch(() => undefined);
    if (!body) return;
    const asked = {
      ...body,
      system: body.messages.find(({ role }) => role === "system")?.content,
      user: body.messages.findLast(({ role }) => role === "user")?.content,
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
    if (reply.status)
      return send(reply.status, reply.body ?? { error: { message: "Simulated failure" } }, reply.headers);
    send(200, completion(reply, body));
  });

  await once(http.listen(0, "127.0.0.1"), "listening");
  server.url = `http://127.0.0.1:${http.address().port}/v1`;
  server.close = () => {
    http.close();
    http.closeAllConnections();
  };
  onTestFinished(server.close);
  return server;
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
