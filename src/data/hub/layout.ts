import { posix } from "node:path";
import picomatch from "picomatch";
import { groupBy, maxBy } from "../../base/lists.ts";
import { tableEnding } from "../formats/index.ts";
import { splitSpelled } from "../row.ts";
import type { CardConfig } from "./card.ts";

// Which files of a repo make up which config and split, by the Hub's rules.

export interface HubConfig {
  name: string;
  isDefault: boolean;
  /** The paths of each split's shards, in order. Found on demand, since a set may have hundreds of configs. */
  splits(): Map<string, string[]>;
}

const NOT_DATA = /(^|\/)(\.|__|(config|dataset_infos?|dataset_dict)\.json$)/;
const NAMED_SHARD = /^data\/(\w+)-\d{5}-of-\d{5}[^/]*$/;
/** A shard of the Hub's own Parquet copy. */
const CONVERTED_SHARD = /^([^/]+)\/([^/]+)\/\d{4}\.parquet$/;

export function configsOf(declared: CardConfig[], allPaths: string[]): HubConfig[] {
  const paths = allPaths.filter((path) => tableEnding(path) && !NOT_DATA.test(path)).sort();
  if (paths.length === 0) return [];
  if (declared.length > 0) return declared.map((config) => declaredConfig(config, paths));
  if (paths.every((path) => CONVERTED_SHARD.test(path))) return convertedConfigs(paths);
  return [{ name: "default", isDefault: true, splits: () => splitsByName(paths) }];
}

function declaredConfig(config: CardConfig, paths: string[]): HubConfig {
  const { config_name: name, data_dir = ".", data_files } = config;
  const matching = (pattern: string) => {
    // To the Hub, only `*`, `?` and `[]` are special.
    const isMatch = picomatch(posix.join(data_dir, pattern).replace(/[(){}!+@|]/g, "\\$&"));
    return paths.filter((path) => isMatch(path));
  };
  const splits = () =>
    data_files
      ? new Map(data_files.map(({ split, path }) => [split, [...new Set(path.flatMap(matching))]]))
      : splitsByName(matching("**"), data_dir);
  return { name, isDefault: config.default ?? name === "default", splits };
}

function convertedConfigs(paths: string[]): HubConfig[] {
  const part = (index: number) => (path: string) => path.split("/")[index] ?? "";
  // A split of more than 10,000 shards is spread over `train-part0`, `train-part1` and so on.
  const splitOf = (path: string) => part(1)(path).replace(/-part\d+$/, "");
  return [...groupBy(paths, part(0))].map(([name, own]) => ({
    name,
    isDefault: name === "default",
    splits: () => groupBy(own, splitOf),
  }));
}

function splitsByName(paths: string[], folder = "."): Map<string, string[]> {
  const keywordIn = (text: string) =>
    text
      .split(/[-._ \d/]/)
      .map(splitSpelled)
      .find(Boolean);
  const rules = [
    (path: string) => NAMED_SHARD.exec(path)?.[1],
    (path: string) => keywordIn(posix.dirname(path)),
    (path: string) => keywordIn(posix.basename(path)),
    () => "train",
  ];
  const inFolder = (path: string) => posix.relative(folder, path);
  const rule = rules.find((splitOf) => paths.some((path) => splitOf(inFolder(path))));
  const groups = [...groupBy(paths, (path) => rule?.(inFolder(path)))];
  return new Map(groups.flatMap(([split, own]) => (split ? [[split, ofCommonestFormat(own)]] : [])));
}

/** A repo may hold the same rows in two formats. */
function ofCommonestFormat(paths: string[]): string[] {
  return maxBy(
    [...groupBy(paths, tableEnding)],
    ([ending, own]) => own.length + Number(ending === ".parquet") / 2,
  )[1];
}
