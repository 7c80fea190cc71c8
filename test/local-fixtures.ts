import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { localEndpoint } from "../src/model/local/endpoint.ts";

export const CONTEXT = 512;
const WIDTH = 288;
const TEMPLATE =
  "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}<|start|>assistant{{ '\n' }}";

export async function tempDir() {
  const folder = await mkdtemp(join(tmpdir(), "teamtune-local-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

export async function folderOf(files) {
  const folder = await tempDir();
  for (const [name, content] of Object.entries(files)) await writeFile(join(folder, name), content);
  return folder;
}

/** An endpoint that is closed when the test ends. */
export function endpointFor(source) {
  const events = [];
  const endpoint = localEndpoint(source, (event) => events.push(event));
  onTestFinished(() => endpoint.close());
  const never = new AbortController().signal;
  return {
    events,
    close: () => endpoint.close(),
    open: (signal = never) => endpoint.open(signal),
    ask: (content, options = {}, signal = never) =>
      endpoint.complete(
        { messages: [{ role: "user", content }], temperature: 0, seed: 0, maxTokens: 20, ...options },
        signal,
      ),
  };
}

/**
 * The files of a simulated Llama model with a token for each byte. Its weights make it answer any prompt
 * with `script`: distinct tokens, each a single ASCII character or a longer text.
 */
export function scriptedModel({
  script = ["H", "i"],
  dtype = "BF16",
  shards = 1,
  config = {},
  tokenizer = {},
  template = TEMPLATE,
} = {}) {
  let unprintable = 256;
  const bytes = Array.from({ length: 256 }, (_, byte) =>
    String.fromCharCode(/[!-~¡-¬®-ÿ]/.test(String.fromCharCode(byte)) ? byte : unprintable++),
  );
  const added = ["<|start|>", "<|end|>", ...script.filter((text) => text.length > 1)];
  const idOf = (text) => (text.length > 1 ? 257 + added.indexOf(text) : text.charCodeAt(0));
  const chain = ["\n", ...script, "<|end|>"].map(idOf);
  const follower = new Map(chain.slice(0, -1).map((id, index) => [id, chain[index + 1]]));

  const matrix = (at = () => 0) => ({ shape: [WIDTH, WIDTH], at });
  const norm = { shape: [WIDTH], at: () => 1 };
  const layer = ["q", "k", "v", "o"].map((part) => `self_attn.${part}`);
  layer.push("mlp.gate", "mlp.up", "mlp.down");
  const tensors = Object.entries({
    "model.embed_tokens": matrix((row, column) => Number(row === column)),
    "model.layers.0.input_layernorm": norm,
    "model.layers.0.post_attention_layernorm": norm,
    ...Object.fromEntries(layer.map((part) => [`model.layers.0.${part}_proj`, matrix()])),
    "model.norm": norm,
    lm_head: matrix((row, column) => Number(follower.get(column) === row)),
  });
  const weights = Array.from({ length: shards }, (_, shard) => [
    shards === 1 ? "model.safetensors" : `model-0000${shard + 1}-of-0000${shards}.safetensors`,
    safetensors(
      tensors.filter((_, index) => index % shards === shard),
      dtype,
    ),
  ]);

  return {
    ...Object.fromEntries(weights),
    "config.json": JSON.stringify({
      model_type: "llama",
      vocab_size: WIDTH,
      hidden_size: WIDTH,
      intermediate_size: WIDTH,
      num_hidden_layers: 1,
      num_attention_heads: 9,
      max_position_embeddings: CONTEXT,
      rms_norm_eps: 1e-5,
      ...config,
    }),
    "tokenizer.json": JSON.stringify({
      pre_tokenizer: { type: "ByteLevel", add_prefix_space: false, use_regex: true },
      added_tokens: added.map((content, index) => ({ id: idOf(content), content, special: index < 2 })),
      model: {
        type: "BPE",
        vocab: Object.fromEntries([...bytes, "zz"].map((text, id) => [text, id])),
        merges: [["z", "z"]],
      },
      ...tokenizer,
    }),
    "tokenizer_config.json": JSON.stringify({ eos_token: "<|end|>", chat_template: template }),
  };
}

function safetensors(tensors, dtype) {
  const [Bits, one] = {
    BF16: [Uint16Array, 0x3f80],
    F16: [Uint16Array, 0x3c00],
    F32: [Uint32Array, 0x3f800000],
  }[dtype];
  const header = { __metadata__: { format: "pt" } };
  let end = 0;
  const data = tensors.map(([name, { shape, at }]) => {
    const cells = new Bits(WIDTH ** shape.length).map((_, i) => one * at(Math.floor(i / WIDTH), i % WIDTH));
    header[`${name}.weight`] = { dtype, shape, data_offsets: [end, end + cells.byteLength] };
    end += cells.byteLength;
    return Buffer.from(cells.buffer);
  });
  const text = Buffer.from(JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text, ...data]);
}

export const COMMIT = "c0".repeat(20);

/** A Hub on loopback with one model, `acme/tiny`. `intercept` may answer a request itself, and return true. */
export async function startHub(files) {
  const hub = { requests: [], intercept: () => false };
  const tree = Object.entries(files).map(([path, content]) => ({
    type: "file",
    path,
    size: Buffer.byteLength(content),
    oid: createHash("sha1").update(content).digest("hex"),
  }));
  const routes = {
    "/api/models/acme/tiny/revision/main": JSON.stringify({ sha: COMMIT }),
    [`/api/models/acme/tiny/tree/${COMMIT}`]: JSON.stringify(tree),
    ...Object.fromEntries(tree.map(({ path }) => [`/acme/tiny/resolve/${COMMIT}/${path}`, files[path]])),
  };
  const server = createServer((request, response) => {
    hub.requests.push(request);
    if (hub.intercept(request, response)) return;
    const body = routes[request.url.split("?")[0]];
    response.writeHead(body === undefined ? 401 : 200).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  vi.stubEnv("HF_ENDPOINT", `http://127.0.0.1:${server.address().port}`);
  return Object.assign(hub, { stop });
}

/** Gives a test empty caches, one thread, and no way to the real Hub. */
export async function isolate() {
  for (const name of ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HF_HUB_OFFLINE"]) {
    vi.stubEnv(name, undefined);
  }
  vi.stubEnv("HF_HOME", await tempDir());
  vi.stubEnv("TEAMTUNE_CACHE_DIR", await tempDir());
  vi.stubEnv("TEAMTUNE_THREADS", "1");
  await startHub({});
  onTestFinished(() => vi.unstubAllEnvs());
}
