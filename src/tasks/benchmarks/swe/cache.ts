import { join } from "node:path";
import { cacheDir } from "../../../base/cache-dir.ts";

export const sweCache = (...parts: string[]) => join(cacheDir(), "swe", ...parts);
