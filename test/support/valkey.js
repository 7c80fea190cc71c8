import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { freePort } from "./free-port.js";

/** A real `valkey-server` from PATH, on loopback. Unless `flags` say otherwise, it forgets all when it is killed. */
export async function startValkey(flags = []) {
  const port = await freePort();
  const dir = mkdtempSync(join(tmpdir(), "valkey-"));
  const args = ["--bind", "127.0.0.1", "--port", `${port}`, "--dir", dir, "--save", "", ...flags];
  let child;
  let ended;

  async function start() {
    child = spawn("valkey-server", args, { stdio: ["ignore", "pipe", "inherit"] });
    ended = once(child, "close");
    let log = "";
    await new Promise((resolve, reject) => {
      child.stdout.on("data", (text) => (log += text).includes("Ready to accept connections") && resolve());
      ended.then(() => reject(new Error(`valkey-server did not start:\n${log}`)), reject);
    });
  }
  const kill = () => child.kill("SIGKILL") && ended;

  await start();
  return {
    url: `redis://127.0.0.1:${port}`,
    start,
    kill,
    async close() {
      await kill();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}
