import { SetupError } from "../base/errors.ts";
import { quote } from "../base/text.ts";

const LOCAL_PREFIX = "local:";
export const EMBEDDED_MODEL = `${LOCAL_PREFIX}HuggingFaceTB/SmolLM2-360M-Instruct`;
const OPENAI_URL = "https://api.openai.com/v1";

/** A model and where it is served. It holds no key, so it can be stored or sent. */
export type ModelAddress = { name: string; local: string } | { name: string; baseUrls: string[] };

export function taskModelAddress(name: string | undefined, baseUrl: string | undefined): ModelAddress {
  if (name === undefined && baseUrl !== undefined) {
    throw new SetupError({
      problem: "--base-url is given, but no model.",
      mend: "Add --model with the name that the endpoint serves.",
    });
  }
  return addressOf(name ?? EMBEDDED_MODEL, baseUrl);
}

/** A second model, which takes from the task model whatever it does not set itself. */
export function helperModelAddress(
  taskModel: ModelAddress,
  name: string | undefined,
  baseUrl: string | undefined,
): ModelAddress {
  const taskUrls = "baseUrls" in taskModel ? taskModel.baseUrls.join(",") : undefined;
  const model = name ?? taskModel.name;
  return addressOf(model, baseUrl ?? (model.startsWith(LOCAL_PREFIX) ? undefined : taskUrls));
}

function addressOf(name: string, baseUrl: string | undefined): ModelAddress {
  if (name.startsWith(LOCAL_PREFIX)) {
    if (baseUrl === undefined) return { name, local: name.slice(LOCAL_PREFIX.length) };
    throw new SetupError({
      problem: `${name} runs in this process, so it has no URL.`,
      mend: "Name the model that the endpoint serves, or leave the URL out.",
    });
  }
  const { TASK_ENDPOINTS, VLLM_BASE_URL, OPENAI_BASE_URL, OPENAI_API_KEY } = process.env;
  const urls =
    baseUrl ?? (TASK_ENDPOINTS || VLLM_BASE_URL || OPENAI_BASE_URL || (OPENAI_API_KEY && OPENAI_URL));
  if (!urls) {
    throw new SetupError({
      problem: `No endpoint is set for the model ${quote(name)}.`,
      mend: `Add --base-url, set OPENAI_API_KEY for OpenAI, or write ${LOCAL_PREFIX}<Hub id or path>.`,
    });
  }
  return { name, baseUrls: urls.split(",").map((url) => checkedUrl(url.trim())) };
}

function checkedUrl(text: string): string {
  const url = URL.parse(text);
  if (url?.username || url?.password || url?.search) {
    throw new SetupError({
      problem: `The base URL for ${url.host} holds a password or a query, which could end up in a log.`,
      mend: "Take it out, and put the key in OPENAI_API_KEY.",
    });
  }
  if (url?.protocol === "http:" || url?.protocol === "https:") {
    return text.replace(/\/(chat\/completions\/?)?$/, "");
  }
  throw new SetupError({
    problem: `${quote(text)} is not a URL.`,
    mend: "Write it in full, as in http://localhost:8000/v1.",
  });
}
