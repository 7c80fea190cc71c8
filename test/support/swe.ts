import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempFile } from "./files.ts";
import { python } from "./sandbox-programs.ts";

/** Also puts Python itself on PATH, since every run starts it and a shim is slow. */
export function installForSwe() {
  process.env.PATH = `${dirname(python("import sys; print(sys.executable)"))}:${process.env.PATH}`;
}

export const git = (cwd, ...args) =>
  execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.org", ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
    // Fixed, so that a commit's hash is too.
    env: {
      PATH: process.env.PATH,
      GIT_AUTHOR_DATE: "2020-01-01T00:00:00Z",
      GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z",
    },
  });

/** Writes files into a repository, and gives the hash of the commit that holds them. */
export function commit(folder, files = {}) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  git(folder, "init", "--quiet");
  git(folder, "add", "--all");
  git(folder, "commit", "--quiet", "--allow-empty", "--message", "Work");
  return git(folder, "rev-parse", "HEAD").trim();
}

const SHOP = `def total(prices):
    return sum(prices[1:])


def label(name):
    return name.title()
`;
const TESTS = `from shop import label, total


def test_label():
    assert label("tea") == "Tea"


def test_empty():
    assert total([]) == 0

`;
const NEW_TEST = "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n";

/** A project whose `total` drops the first price, and its row. The fix is in its later history. */
export function shopProject(folder, files = {}) {
  const base = commit(folder, {
    "shop.py": SHOP,
    "test_shop.py": TESTS,
    "docs/notes.txt": "One.\nTwo.\nThree.\n",
    ".gitignore": "*.log\n_built.py\n",
    ...files,
  });
  const fixed = commit(folder, { "shop.py": SHOP.replace("[1:]", "") });
  const tested = commit(folder, { "test_total.py": NEW_TEST });
  return {
    instance_id: "acme__shop-1",
    repo: "acme/shop",
    base_commit: base,
    problem_statement: "total() drops the first price.",
    patch: git(folder, "diff", base, fixed),
    test_patch: git(folder, "diff", fixed, tested),
    FAIL_TO_PASS: ["test_total.py::test_total"],
    PASS_TO_PASS: ["test_shop.py::test_label", "test_shop.py::test_empty"],
  };
}

export const rowsFile = (...rows) =>
  tempFile("rows.jsonl", rows.map((row) => `${JSON.stringify(row)}\n`).join(""));

export const replace = (path, old, text) => ["str_replace", { path, old, new: text }];
export const shell = (command, more) => ["shell_exec", { command, ...more }];
export const MEND = replace("shop.py", "prices[1:]", "prices");

/** A simulated agent that makes these calls in its first reply, if it has the tools, and plays its part in any team. */
export const agent =
  (calls, text = "Done.") =>
  ({ system, user, messages, tools = [] }) => {
    const names = tools.map((tool) => tool.function.name);
    const called = messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function.name));
    if (user.includes('{"subtasks"')) return user.slice(user.indexOf('{"subtasks"'));
    if (user.includes('{"passed": <')) return '{"passed": true, "feedback": "Fine."}';
    if (names.includes("delegate_to_patcher_worker") && called.length === 0)
      return { toolCalls: [["delegate_to_patcher_worker", { instructions: "Mend it." }]] };
    if (calls.length > 0 && calls.every(([name]) => names.includes(name)) && !called.includes(calls[0][0]))
      return { toolCalls: calls };
    return system.includes("write TERMINATE on") ? `${text}\nTERMINATE` : text;
  };

/** What the tools returned, as the last request holds it. */
export const toolResults = (server) =>
  server.requests.at(-1).messages.flatMap(({ role, content }) => (role === "tool" ? content : []));
