import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Command } from "commander";
import { SetupError } from "../base/errors.ts";
import { paragraphs } from "../base/text.ts";
import { USUAL_CONFIG } from "./config.ts";
import type { Display } from "./flags.ts";
import { printResult, table } from "./words.ts";

const SCHEMA = "teamtune.schema.json";
const EXAMPLE_FILES = [USUAL_CONFIG, "tickets.csv", "prompts/solver.txt"];

export function addInitCommand(program: Command): void {
  program
    .command("init")
    .description("write a small task that runs, to try and then make your own")
    .argument("[folder]", "where to write it", ".")
    .option("--json", "print the result as one JSON line (the default when piped)")
    .action(async (folder: string, display: Display) =>
      printResult(await writeExample(folder), display, inWords),
    );
}

async function writeExample(folder: string) {
  const { writeWhole } = await import("../protocol/store/sealed.ts");
  const sources = [
    ...EXAMPLE_FILES.map((name) => ({ name, from: `examples/tickets/${name}` })),
    { name: SCHEMA, from: SCHEMA },
  ];
  const files = sources.map(({ name }) => join(folder, name));
  const taken = files.find((path) => existsSync(path));
  if (taken)
    throw new SetupError({
      problem: `${taken} is already there.`,
      mend: "Name another folder: teamtune init FOLDER",
    });
  for (const { name, from } of sources) {
    const content = await readFile(new URL(`../../${from}`, import.meta.url), "utf8");
    await writeWhole(join(folder, name), content.replace(`../../${SCHEMA}`, SCHEMA));
  }
  return { config: join(folder, USUAL_CONFIG), files };
}

function inWords({ config, files }: { config: string; files: string[] }): string {
  const flag = config === USUAL_CONFIG ? "" : ` --config ${config}`;
  return paragraphs(
    `Wrote ${files.join(", ")}.`,
    table([
      [`teamtune check${flag}`, "tries it at no cost"],
      [`teamtune optimize${flag}`, "tunes it on the embedded model"],
    ]),
  );
}
