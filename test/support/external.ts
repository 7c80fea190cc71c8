import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadRecords } from "teamtune";
import { stringify } from "yaml";
import { teamtune } from "./command.ts";
import { readJson, tempDir } from "./files.ts";
import { startModelServer } from "./model-server.ts";

/** Inference is a mapping of ids to texts, and eval one of ids to scores. */
const PARSER = `export function parse(inference, evaluation) {
  const scores = Object.assign({}, ...evaluation.map(([, data]) => data));
  return inference.flatMap(([, data]) =>
    Object.entries(data).map(([id, output]) => ({ sample_id: id, metric: "m", output, eval_score: scores[id] })));
}`;

/** Adapter lines that write a file into the task's folder and announce it. */
export const writes = (kind, file, content) =>
  `mkdir -p "$(dirname ${file})"; echo '${JSON.stringify(content)}' > ${file}; emit_artifact ${kind} "$PWD/${file}"\n`;

export const GENERATES = writes("inference", "texts.json", { a: "x", b: "y" });
export const SCORES = writes("eval", "scores.json", { a: 1 });

/**
 * A folder with a registry, and a simulated model. Each task is its adapter's lines, or has any of
 * `adapter`, `parser`, `script` (main.mjs, with `getClient` imported), and keys of its YAML.
 */
export async function project(tasks, script = () => "a reply") {
  const root = realpathSync(tempDir());
  const server = await startModelServer(script, { models: ["simulated", "judge"] });
  function write(path, content) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  function add(name, given) {
    const {
      adapter,
      parser = PARSER,
      script = "",
      ...keys
    } = typeof given === "string" ? { adapter: given } : given;
    const paths = { folder: `tasks/${name}`, adapter: `registry/adapters/${name}.sh` };
    const entry = {
      name,
      display_name: `The ${name}`,
      ...paths,
      loader_parser: `tasks/${name}/parser.mjs:parse`,
    };
    write(`registry/tasks/${name}.yaml`, stringify({ ...entry, ...keys }));
    write(
      paths.adapter,
      `source "$TEAMTUNE_ADAPTER_LIB"\nparse_adapter_args "$@"\ncd "$REPO_ROOT/tasks/${name}"\n${adapter}\n`,
    );
    write(`tasks/${name}/parser.mjs`, parser);
    write(
      `tasks/${name}/main.mjs`,
      `import { writeFileSync } from "node:fs";
      const { getClient } = await import(process.env.TEAMTUNE_MODEL_HUB);
      const [model, judge] = process.argv.slice(2);
      const save = (file, value) => writeFileSync(file, JSON.stringify(value));\n${script}`,
    );
  }
  for (const [name, task] of Object.entries(tasks)) add(name, task);

  const command = (name, flags, env) => teamtune(name, flags, { cwd: root, env });
  const usual = { task: Object.keys(tasks)[0], label: "one", model: "simulated", baseUrl: server.url };
  const folder = (task = usual.task, label = "one") => join(root, "outputs", label, task, "simulated");
  return {
    ...{ root, server, write, add, command, folder },
    run: (flags = {}, env = {}) => command("run", { ...usual, ...flags }, env),
    /** Runs every task, and gives the results by name. */
    async runAll(flags = {}, env = {}) {
      const ended = await command("run", { ...usual, task: "all", ...flags }, env);
      return { ...ended, of: Object.fromEntries((ended.result.tasks ?? []).map((one) => [one.task, one])) };
    },
    read: (path) => readFileSync(join(root, path), "utf8"),
    metadata: (task) => readJson(folder(task), "metadata.json"),
    /** The stored rows as `id=output:score`, and the loader's notices. */
    async rows(filters = {}) {
      const notices = [];
      const rows = await loadRecords({
        outputs: join(root, "outputs"),
        onProgress: ({ text }) => notices.push(text),
        ...filters,
      });
      return {
        rows: rows.map((row) => `${row.sample_id}=${row.output}:${row.eval_score}`),
        notices: notices.join("\n"),
      };
    },
  };
}

export const RUNS_SCRIPT = `run_stage "$TEAMTUNE_NODE" main.mjs "$MODEL" "$JUDGE"\nemit_artifact inference texts.json\n`;
