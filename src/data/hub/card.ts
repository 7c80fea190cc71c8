import { parse } from "yaml";
import { z } from "zod";
import { messageOf, SetupError } from "../../base/errors.ts";
import { classNamesOf } from "../class-names.ts";

const listOf = <T>(item: z.ZodType<T>) => z.union([z.array(item), item.transform((one) => [one])]);
const Name = z.union([z.string(), z.number().transform(String)]);
const Patterns = listOf(z.string());

const Config = z.object({
  config_name: Name,
  default: z.boolean().optional(),
  data_dir: z.string().optional(),
  data_files: z
    .union([
      Patterns.transform((path) => [{ split: "train", path }]),
      z.array(z.object({ split: Name, path: Patterns })),
    ])
    .optional(),
});

const Info = z.object({
  config_name: Name.default("default"),
  features: z.array(z.looseObject({ name: Name })).default([]),
});

const Card = z.object({
  // Old cards list bare names here, which say nothing of files.
  configs: z.union([z.array(Config), z.array(Name).transform(() => [])]).nullish(),
  dataset_info: listOf(Info).catch([]),
});

export type CardConfig = z.output<typeof Config>;

export interface DataCard {
  configs: CardConfig[];
  classNames(config: string, column: string): string[] | undefined;
}

/** What the YAML at the top of a data set's README.md says of its files and labels. */
export function parseCard(repo: string, readme: string): DataCard {
  const [, frontMatter = ""] = /^\s*---\r?\n(.*?)\r?\n---/s.exec(readme) ?? [];
  try {
    const { configs, dataset_info } = Card.parse(
      parse(frontMatter, { uniqueKeys: false, logLevel: "error" }) ?? {},
    );
    return {
      configs: configs ?? [],
      classNames(config, column) {
        const info = dataset_info.find(({ config_name }) => config_name === config);
        return classNamesOf(info?.features.find(({ name }) => name === column));
      },
    };
  } catch (cause) {
    const reason =
      cause instanceof z.ZodError ? "its configs have an unknown form" : messageOf(cause).split("\n")[0];
    throw new SetupError({
      problem: `The card of ${repo} does not say which files hold its rows (${reason}).`,
      mend: "Download a file of it, and give that as the task.",
      cause,
    });
  }
}
