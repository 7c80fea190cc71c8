import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { digest, sha256 } from "../../base/digest.ts";
import { SetupError, toldAt } from "../../base/errors.ts";
import { isModulePath, loadModule } from "../../base/modules.ts";
import { type AgentFunction, type OwnProgram, programTopology } from "../own-program.ts";
import { resolveTopology, type Topology } from "../topologies/index.ts";
import type { TeamFile } from "./read.ts";

/** Not any file that a command names, since that may be its log. */
const SCRIPT = /\.(py|[cm]?[jt]s|sh|rb|pl|php|r|jl|lua|go|java|jar)$/i;

/** The team of a file that names a program of the user's own. */
export async function programOf(file: TeamFile): Promise<Topology | undefined> {
  const [key, ...others] = (["run", "command"] as const).filter((name) => file[name] !== undefined);
  const unusable = key ? [...others, "topology", "topologies", "rounds"] : ["env", "sources"];
  const stray = [...unusable, ...(key === "run" ? ["env"] : [])].find(
    (name) => Reflect.get(file, name) !== undefined,
  );
  if (stray) {
    throw new SetupError({
      problem: `${file.place(stray)}: this ${key ? `cannot stand beside ${key}` : "is for a team that is a command"}.`,
      mend: "Leave it out.",
    });
  }
  if (!key) return undefined;
  if (!file.roles) {
    throw new SetupError({
      problem: `${file.place(key)}: the program has no roles.`,
      mend: "Under roles, give each of its prompts a name, as in router: Route the ticket.",
    });
  }
  const { program, code } = key === "run" ? await functionOf(file) : await commandOf(file);
  const sources = await Promise.all((file.sources ?? []).map((path) => sourceDigest(file, path)));
  return { ...(await resolveTopology(programTopology)), program, codeId: digest([code, sources]) };
}

async function functionOf({ run, place, locate, sourceSha256 }: TeamFile) {
  const module =
    typeof run === "string" && isModulePath(run)
      ? await loadModule(locate(run)).catch(toldAt(place("run")))
      : undefined;
  const found = module?.value ?? run;
  if (typeof found !== "function") {
    throw new SetupError({
      problem: `${place("run")}: this is no function, nor a module whose default export is one.`,
      mend: "Give one of those, or write command in place of run.",
    });
  }
  const program: OwnProgram = { place: place("run"), run: found as AgentFunction };
  return { program, code: module?.sourceSha256 ?? sourceSha256 ?? String(found) };
}

async function commandOf(file: TeamFile) {
  const { command = [], env = {}, place, locate } = file;
  const isLine = typeof command === "string";
  const words = isLine
    ? (command.match(/"[^"]*"|'[^']*'|[^\s"';&|<>]+/g) ?? []).map((word) => word.replace(/^["']|["']$/g, ""))
    : command;
  const scripts = words.filter((word, index) => (index === 0 || SCRIPT.test(word)) && isFile(locate(word)));
  const program: OwnProgram = {
    ...{ place: place("command"), folder: locate("."), env },
    command: isLine ? ["sh", "-c", command] : command,
  };
  return {
    program,
    code: [command, env, await Promise.all(scripts.map((path) => sourceDigest(file, path)))],
  };
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    // A word of a command may be too long for a path.
    return false;
  }
}

async function sourceDigest({ locate, place }: TeamFile, path: string): Promise<string> {
  if (isFile(locate(path))) return sha256(await readFile(locate(path)));
  throw new SetupError({
    problem: `${place("sources")}: there is no file ${locate(path)}.`,
    mend: "Mend that entry.",
  });
}
