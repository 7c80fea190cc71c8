import { resolve } from "node:path";
import { moduleLoader } from "../base/modules.ts";

// The process behind the shell library's `run_script`. The script sees the arguments that `node` would give it.

const script = resolve(process.argv[2] ?? "");
process.argv.splice(1, 2, script);
await (await moduleLoader()).import(script);
