import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile, realpath, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { z } from "zod";
import { cacheDir, writeCacheFile } from "../../base/cache-dir.ts";
import { messageOf, SetupError } from "../../base/errors.ts";
import type { OnProgress } from "../../base/progress.ts";
import { ggufBytes } from "./gguf-writer.ts";
import { Tokenizer, TokenizerConfig, tokenizerMetadata } from "./llama-tokenizer.ts";
import { LlamaConfig, llamaMetadata, llamaTensors } from "./llama-weights.ts";
import { storedTensors } from "./safetensors.ts";

/** Raise it when the same files would be repacked differently. */
const RECIPE = 1;

/** Gives the GGUF form of a safetensors model, and writes it to the cache if it is not there yet. */
export async function repack(
  source: string,
  files: string[],
  onProgress: OnProgress,
  signal: AbortSignal,
): Promise<string> {
  const path = join(cacheDir(), "models", `${basename(source)}-${await fingerprint(files)}.gguf`);
  if (existsSync(path)) return path;
  const { metadata, tensors } = await readModel(files).catch(refuse(source));
  onProgress({ kind: "notice", text: `Repacking ${source} as GGUF. This is done once.` });
  await writeCacheFile(path, ggufBytes(metadata, tensors), signal);
  return path;
}

/** Throws what `repack` would for a model's settings, without its weights. */
export async function checkRepackable(source: string, settingsFiles: string[]): Promise<void> {
  await readSettings(settingsFiles).catch(refuse(source));
}

const refuse = (source: string) => (cause: unknown) => {
  throw new SetupError({
    problem: `${source} cannot be run from its safetensors: ${messageOf(cause)}.`,
    mend: "Name a GGUF version of the model, or serve it and set --base-url.",
    cause,
  });
};

/** Changes when a file does, without reading gigabytes. */
async function fingerprint(files: string[]): Promise<string> {
  const hash = createHash("sha256").update(String(RECIPE));
  for (const file of files) {
    const { size, mtimeMs } = await stat(file);
    hash.update(JSON.stringify([await realpath(file), size, mtimeMs]));
  }
  return hash.digest("hex").slice(0, 16);
}

async function readModel(files: string[]) {
  const { config, metadata } = await readSettings(files);
  const shards = await Promise.all(files.filter((path) => path.endsWith(".safetensors")).map(storedTensors));
  return { metadata, tensors: llamaTensors(config, shards.flat()) };
}

async function readSettings(files: string[]) {
  const readText = async (name: string) => {
    const file = files.find((path) => basename(path) === name);
    return file && readFile(file, "utf8");
  };
  const readJson = async <Value>(name: string, schema: z.ZodType<Value>) => {
    const { success, data, error } = schema.safeParse(JSON.parse((await readText(name)) ?? "null"));
    if (success) return data;
    throw new Error(`${error.issues[0]?.message} (${name}, ${error.issues[0]?.path.join(".")})`);
  };

  const config = await readJson("config.json", LlamaConfig);
  const tokenizer = await readJson("tokenizer.json", Tokenizer);
  const tokenizerConfig = await readJson("tokenizer_config.json", TokenizerConfig);
  const chat_template = (await readText("chat_template.jinja")) ?? tokenizerConfig.chat_template;
  const vocabulary = tokenizerMetadata(tokenizer, { ...tokenizerConfig, chat_template }, config.vocab_size);
  return { config, metadata: { ...llamaMetadata(config), ...vocabulary } };
}
