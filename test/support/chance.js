import { hash } from "node:crypto";

/** Uniform in [0, 1), and fixed by its parts. */
export const chance = (...parts) => hash("sha256", parts.join("\0"), "buffer").readUInt32BE() / 2 ** 32;
