import { SetupError } from "../../base/errors.ts";
import { readText } from "../../base/files.ts";
import { type HubSnapshot, hubSnapshot } from "../../base/hub.ts";
import { NoSuchRevision } from "../../base/hub-requests.ts";
import { fold, quote } from "../../base/text.ts";
import type { LoadContext } from "../source.ts";
import type { HubAddress } from "./address.ts";
import { type DataCard, parseCard } from "./card.ts";
import { configsOf, type HubConfig } from "./layout.ts";

const CARD = "README.md";
const PARQUET_COPY = "refs/convert/parquet";

/** One config of a data set, at one commit. */
export interface Subset {
  snapshot: HubSnapshot;
  card: DataCard;
  config: HubConfig;
}

/**
 * The repo's own files come first, since the Hub's Parquet copy follows only the newest commit. The copy
 * serves where the rows are made by a script, which is never run, or lie in a format that we do not read.
 */
export async function openSubset(address: HubAddress, context: LoadContext): Promise<Subset> {
  const { repo, revision = "main" } = address;
  let found = await configsAt(repo, revision, context);
  if (found.configs.length === 0 && revision === "main") {
    found = await configsAt(repo, PARQUET_COPY, context).catch((error) =>
      error instanceof NoSuchRevision ? found : Promise.reject(error),
    );
  }
  if (found.configs.length === 0) {
    throw new SetupError({
      problem: `The data set ${repo} has no table that can be read at ${revision}.`,
      mend: "Its loading script, if it has one, is never run. Save its rows to a file, and give that as the task.",
    });
  }
  return { ...found, config: chooseConfig(address, found.configs) };
}

async function configsAt(name: string, revision: string, context: LoadContext) {
  const snapshot = await hubSnapshot({ ...context, repo: { type: "dataset", name }, revision });
  const paths = [...snapshot.sizes.keys()];
  const [readme] = await snapshot.fetch(paths.filter((path) => path === CARD));
  const card = parseCard(name, readme ? await readText(readme) : "");
  const isScripted = card.configs.length === 0 && paths.includes(`${name.replace(/^.*\//, "")}.py`);
  return { snapshot, card, configs: isScripted ? [] : configsOf(card.configs, paths) };
}

function chooseConfig({ repo, config: asked }: HubAddress, configs: HubConfig[]): HubConfig {
  const usual = configs.length === 1 ? configs[0] : configs.find(({ isDefault }) => isDefault);
  const config = asked === undefined ? usual : named(configs, asked);
  if (config) return config;
  throw new SetupError({
    problem: `The data set ${repo} has ${asked === undefined ? "several configs" : `no config ${quote(asked)}`}.`,
    mend: `Set --hub-config to one of: ${configs.map(({ name }) => name).join(", ")}.`,
  });
}

export function named<T extends { name: string }>(items: T[], asked: string): T | undefined {
  return items.find(({ name }) => name === asked) ?? items.find(({ name }) => fold(name) === fold(asked));
}
