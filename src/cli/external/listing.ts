import { taskFiles } from "../../external/discovery.ts";
import { asFault } from "../../external/fault.ts";
import { readCatalogue } from "../../external/models/catalogue.ts";
import { readTask } from "../../external/task.ts";
import type { Values } from "../config.ts";
import { table } from "../words.ts";

/** A task whose YAML is bad is listed with its fault. */
export function externalTasks() {
  const files = [...taskFiles()].sort(([a], [b]) => (a < b ? -1 : 1));
  return Promise.all(
    files.map(([name, file]) =>
      readTask(file).then(
        ({ display_name, root }) => ({ name, display_name, file, root, error: null }),
        (error) => ({ name, display_name: null, file, root: null, error: asFault(error).message }),
      ),
    ),
  );
}

export async function listExternal({ listTasks, listModels }: Values) {
  const tasks = await externalTasks();
  const catalogue = listModels ? await readCatalogue([...tasks.flatMap(({ root }) => root ?? []), "."]) : [];
  const models = [...catalogue].sort(([a], [b]) => (a < b ? -1 : 1));
  return {
    tasks: listTasks ? tasks : undefined,
    models: listModels ? models.map(([name, { type, provider }]) => ({ name, type, provider })) : undefined,
  };
}

export function listingInWords({
  tasks = [],
  models = [],
}: Partial<Awaited<ReturnType<typeof listExternal>>>): string {
  return table([
    ...tasks.map(({ name, display_name, error }): [string, string] => [
      name,
      display_name ?? `cannot be read: ${error}`,
    ]),
    ...models.map(({ name, type, provider }): [string, string] => [name, `[${type}] ${provider}`]),
  ]);
}
