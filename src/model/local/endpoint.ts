import type { OnProgress } from "../../base/progress.ts";
import { RefusedError } from "../errors.ts";
import { readTextCalls } from "../text-calls.ts";
import type { Endpoint } from "../types.ts";
import { Generator } from "./generator.ts";
import { loadSequence } from "./load.ts";
import { plainMessages } from "./plain-tools.ts";
import { promptWriter, rawPrompt } from "./prompt.ts";
import { replyText } from "./reply-text.ts";

/** Real text has about 4 characters to a token. Far past that, a prompt is refused without being tokenized. */
const MAX_CHARACTERS_PER_TOKEN = 64;

/** A model that runs in this process. `source` is a GGUF file, a safetensors folder or a Hub id. */
export function localEndpoint(source: string, onProgress: OnProgress): Endpoint {
  const closing = new AbortController();
  const untilClosed = (signal: AbortSignal) => AbortSignal.any([signal, closing.signal]);
  let starting: ReturnType<typeof start> | undefined;
  const ready = (signal: AbortSignal) => {
    closing.signal.throwIfAborted();
    starting ??= start(source, onProgress, untilClosed(signal)).catch((error) => {
      starting = undefined;
      throw error;
    });
    return starting;
  };

  return {
    async open(signal) {
      return { contextWindow: (await ready(signal)).contextWindow };
    },

    async complete(request, signal) {
      const { model, contextWindow, writePrompt, generator } = await ready(signal);
      const tooLong = (size: string) =>
        new RefusedError(
          "too_long",
          `The prompt has ${size}; the context of ${source} holds ${contextWindow} tokens.`,
        );

      const messages = plainMessages(request);
      const characters = messages.reduce((sum, { content }) => sum + content.length, 0);
      if (characters > contextWindow * MAX_CHARACTERS_PER_TOKEN) throw tooLong(`${characters} characters`);
      const prompt = request.raw
        ? rawPrompt(model, request.messages[0]?.content ?? "")
        : writePrompt(messages, request.thinking);
      const room = contextWindow - prompt.tokens.length;
      if (room < 1) throw tooLong(`${prompt.tokens.length} tokens`);

      const maxTokens = Math.min(request.maxTokens ?? room, room);
      const reply = await generator.generate(prompt, { ...request, maxTokens }, untilClosed(signal));
      const ended = model.isEogToken(reply.at(-1));
      const message = readTextCalls(replyText(model, ended ? reply.slice(0, -1) : reply), request);
      const ending = message.tool_calls ? "tool_calls" : "stop";
      return {
        message,
        finishReason: ended ? ending : "length",
        inputTokens: prompt.tokens.length,
        outputTokens: reply.length,
        ...(request.fields && {
          notices: Object.keys(request.fields).map(
            (field) => `${source} does not take ${field}, so it is left out.`,
          ),
        }),
      };
    },

    async close() {
      closing.abort();
      const started = await starting?.catch(() => undefined);
      await started?.generator.idle();
      await started?.model.dispose();
    },
  };
}

async function start(source: string, onProgress: OnProgress, signal: AbortSignal) {
  const sequence = await loadSequence(source, onProgress, signal);
  const { model } = sequence;
  try {
    // llama.cpp rounds the size up, which can pass what the model was trained on.
    const contextWindow = Math.min(sequence.contextSize, model.trainContextSize);
    return {
      model,
      contextWindow,
      writePrompt: promptWriter(model, source),
      generator: new Generator(sequence),
    };
  } catch (error) {
    await model.dispose();
    throw error;
  }
}
