import type { Notify, OnProgress } from "../base/progress.ts";
import type { Engine } from "../frameworks/framework.ts";
import type { Gateway } from "../model/gateway/gateway.ts";
import type { Cell } from "../rollout/cell.ts";
import type { Runtime } from "../rollout/meeting.ts";
import type { SharedSettings } from "./options.ts";

/** The records hold them all. */
const MOST_CRASHES_SHOWN = 3;

/** A cell's framework and the gateway. Neither is started until it is needed. */
export function engineFor(
  { framework, team, signal }: Pick<Cell, "framework" | "team" | "signal">,
  { temperature, topP, stallTimeout }: SharedSettings,
  keyVariables: readonly string[],
  { onProgress, onNotice }: { onProgress: OnProgress; onNotice: Notify },
): Pick<Runtime, "engine" | "programs"> & { close(): Promise<void> } {
  let starting: Promise<Engine> | undefined;
  let opening: Promise<Gateway> | undefined;
  const crashes = new Set<string>();

  function gateway(): Promise<Gateway> {
    opening ??= import("../model/gateway/gateway.ts").then(({ createGateway }) => createGateway());
    return opening;
  }

  return {
    engine() {
      starting ??= framework.start({ team, gateway, keyVariables, signal, onProgress });
      return starting;
    },
    programs: {
      gateway,
      onNotice,
      stallSeconds: stallTimeout,
      chosen: { temperature, topP },
      onCrash(text) {
        if (crashes.has(text) || crashes.size >= MOST_CRASHES_SHOWN) return;
        crashes.add(text);
        onProgress({ kind: "notice", text });
      },
    },
    async close() {
      await (await starting?.catch(() => undefined))?.close?.();
      await (await opening)?.close();
    },
  };
}
