import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../base/digest.ts";
import { builtFile } from "../../base/modules.ts";
import { once } from "../../base/once.ts";
import { withLineFeeds } from "../../base/text.ts";
import { VERSION } from "../../base/version.ts";

/** The version, with a digest of the code: two commits may share a version, and differ in a scorer. */
export const buildId = once((): string => {
  const root = builtFile("..");
  const filesIn = (folder: string, ending: string) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
      .map((name) => name.replaceAll("\\", "/"))
      .filter((name) => name.endsWith(ending))
      .sort();
  // In a clone, the compiler leaves behind what it once made of a file that is now gone.
  const hasSource = (name: string) => existsSync(join(root, "src", name.replace(/js$/, "ts")));
  const compiled = filesIn("dist", ".js").filter((name) => hasSource(name) || !hasSource("index.js"));
  const paths = [
    ...compiled.map((name) => join(root, "dist", name)),
    ...filesIn("python", ".py").map((name) => join(root, "python", name)),
  ];
  return `${VERSION}+${digest(paths.map((path) => withLineFeeds(readFileSync(path, "utf8")))).slice(0, 8)}`;
});
