import { asFault } from "./fault.ts";
import { aliasOf, meantBy, readCatalogue } from "./models/catalogue.ts";
import { firstKey, isVariable, KEY_FIELDS, readKeyFile } from "./models/key-file.ts";

// The process that answers the shell library's `lookup_alias` and `export_provider_keys`.

const [question, root = ".", name = "", key = ""] = process.argv.slice(2);

if (question === "keys") {
  const file = readKeyFile(root);
  for (const fields of Object.values(KEY_FIELDS)) {
    for (const variable of fields.filter(isVariable)) {
      const found = firstKey(file, [variable, ...fields]);
      if (found && !/\s/.test(found)) console.log(variable, found);
    }
  }
} else {
  try {
    const catalogue = await readCatalogue([root, process.env.TEAMTUNE_CALLER_FOLDER ?? root]);
    const meant = !catalogue.has(name) && meantBy(catalogue, name);
    if (meant) console.error(`lookup_alias takes a canonical name, such as ${meant}.`);
    console.log(aliasOf(name, catalogue.get(name), key));
  } catch (error) {
    console.error(`lookup_alias: ${asFault(error).message}`);
    process.exitCode = 1;
  }
}
