import { availableParallelism } from "node:os";
import {
  getLlama,
  type Llama,
  type LlamaContextSequence,
  LlamaLogLevel,
  type LlamaModel,
} from "node-llama-cpp";
import { messageOf, SetupError } from "../../base/errors.ts";
import type { OnProgress } from "../../base/progress.ts";
import { CHUNK_TOKENS } from "./generator.ts";
import { ggufPath } from "./source.ts";

const MAX_CONTEXT_TOKENS = 8192;

/** One for the process, so that two models take turns at the cores. */
let runtime: Promise<Llama> | undefined;
/** llama.cpp tells why a load failed only in its log. */
let loggedErrors: string[] = [];

/** Loads a model. Disposing of the sequence's model frees everything. */
export async function loadSequence(
  source: string,
  onProgress: OnProgress,
  signal: AbortSignal,
): Promise<LlamaContextSequence> {
  // First, so that a machine that cannot run a model downloads none.
  runtime ??= startRuntime(chosenThreads());
  const llama = await runtime;
  const path = await ggufPath(source, onProgress, signal);
  loggedErrors = [];
  let model: LlamaModel | undefined;
  try {
    model = await llama.loadModel({ modelPath: path, loadSignal: signal });
    const context = await model.createContext({
      contextSize: Math.min(model.trainContextSize, MAX_CONTEXT_TOKENS),
      batchSize: CHUNK_TOKENS,
      threads: { ideal: llama.maxThreads, min: llama.maxThreads },
      // On a CPU, short batches are faster without it.
      flashAttention: llama.gpu ? "auto" : false,
      // Else a model with a sliding window forgets the prefix that we wind back to.
      swaFullCache: true,
    });
    return context.getSequence();
  } catch (cause) {
    await model?.dispose();
    signal.throwIfAborted();
    throw new SetupError({
      problem: `Could not load ${source}: ${loggedErrors[0] ?? messageOf(cause)}.`,
      mend: `Check that ${path} is a whole GGUF file of a chat model, and that it fits in memory.`,
      cause,
    });
  }
}

async function startRuntime(threads: number | undefined): Promise<Llama> {
  // The binary is first tried in a forked process, which would inherit this flag and fail on it.
  process.execArgv = process.execArgv.filter((flag) => !flag.startsWith("--input-type="));
  try {
    const llama = await getLlama({
      build: "never",
      progressLogs: false,
      logLevel: LlamaLogLevel.error,
      logger: (_, text) => loggedErrors.push(text.trim()),
    });
    // The default is at least 4, and threads that outnumber the cores spend their time waiting for each other.
    llama.maxThreads = threads ?? Math.min(llama.cpuMathCores, availableParallelism());
    return llama;
  } catch (cause) {
    throw new SetupError({
      problem: `No prebuilt llama.cpp runs on this ${process.platform}-${process.arch} machine (${messageOf(cause)}).`,
      mend: "Install again with optional dependencies, or serve a model and set --model and --base-url.",
      cause,
    });
  }
}

function chosenThreads(): number | undefined {
  const text = process.env.TEAMTUNE_THREADS?.trim();
  if (!text) return undefined;
  if (/^[1-9]\d*$/.test(text)) return Math.min(Number(text), availableParallelism());
  throw new SetupError({
    problem: `TEAMTUNE_THREADS is "${text}".`,
    mend: "Set it to the number of cores that the local model may use, or unset it.",
  });
}
