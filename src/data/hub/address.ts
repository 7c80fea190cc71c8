import { SetupError } from "../../base/errors.ts";
import { flagOf, quote } from "../../base/text.ts";
import type { DataChoice } from "../options.ts";

export const HUB_PREFIX = "hf:";

export interface HubAddress {
  repo: string;
  config?: string;
  split?: string;
  revision?: string;
}

const ADDRESS = /^hf:(?<repo>(?:\w[\w.-]*\/)?\w[\w.-]*)(?::(?<config>[^:@]+))?(?:@(?<revision>[^:@]+))?$/;

/** Reads `hf:org/name:config@revision`, whose last two parts may also come as options. */
export function hubAddress(text: string, choice: DataChoice): HubAddress {
  const { repo, config, revision } = ADDRESS.exec(text)?.groups ?? {};
  if (repo === undefined) {
    throw new SetupError({
      problem: `${quote(text)} does not name a Hub data set.`,
      mend: "Write hf:org/name, or hf:org/name:config@revision.",
    });
  }
  const agreed = (key: "hubConfig" | "hubRevision", inName: string | undefined) => {
    const value = choice[key] ?? inName;
    if (inName === undefined || inName === value) return value;
    throw new SetupError({
      problem: `${flagOf(key)} disagrees with ${quote(text)}.`,
      mend: "Leave one out.",
    });
  };
  return {
    repo,
    config: agreed("hubConfig", config),
    split: choice.hubSplit,
    revision: agreed("hubRevision", revision),
  };
}
