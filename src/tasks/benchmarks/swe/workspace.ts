import pLimit from "p-limit";
import { clip, fenced } from "../../../base/text.ts";
import { remove, scratchFolder } from "../../../sandbox/scratch.ts";
import type { Workspace } from "../../task.ts";
import { askTask } from "../../task-fault.ts";
import { Checkout, Mistake } from "./checkout.ts";
import { pauseOnFullDisk } from "./outage.ts";
import type { Issue } from "./rows.ts";
import { shellIn } from "./shell.ts";
import type { Site } from "./site.ts";
import { type Desk, TOOLS } from "./tools.ts";

const MOST_HANDED_CHARS = 20_000;

export interface SweWorkspace extends Workspace {
  patch(): Promise<string>;
}

/** The checkout is made when a tool first needs it, so that looking at the tools costs nothing. */
export function openWorkspace(site: Site, issue: Issue): SweWorkspace {
  const { options, signal } = site;
  // Agents may share a checkout, and a command must not swap a path for a link while another tool uses it.
  const inTurn = pLimit(1);
  let folder: string | undefined;
  let desk: Promise<Desk> | undefined;
  let knownPatch: string | undefined = "";

  async function openDesk(): Promise<Desk> {
    folder = await scratchFolder(options.workdirRoot, options.keepWorkdirs ? issue.id : undefined);
    const checkout = await Checkout.open(await site.source(issue), folder, signal);
    return { checkout, shell: shellIn(checkout, await site.shellTestbed(issue), signal) };
  }

  const patch = () =>
    inTurn(async () => (knownPatch ??= (await (await desk)?.checkout.diff().catch(pauseOnFullDisk)) ?? ""));

  return {
    tools: TOOLS.map(({ edits, use, ...tool }) => ({
      ...tool,
      run: (args) =>
        inTurn(askTask<string>, tool.name, () => {
          desk ??= openDesk();
          if (edits) knownPatch = undefined;
          return desk
            .then((opened) => use(args, opened))
            .catch((error) =>
              error instanceof Mistake ? `ERROR: ${error.message}` : pauseOnFullDisk(error),
            );
        }),
    })),
    patch,
    async describeChanges() {
      const diff = clip(await patch(), MOST_HANDED_CHARS).replace(/\n$/, "");
      return diff && `Changes in this agent's checkout:\n${fenced(diff, "diff")}`;
    },
    async close() {
      if (folder && !options.keepWorkdirs) await remove(folder);
    },
  };
}
