import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path) => fileURLToPath(new URL(`src/${path}`, import.meta.url));

export default defineConfig({
  resolve: { alias: { "teamtune/testing": source("testing/index.ts"), teamtune: source("index.ts") } },
  test: {
    setupFiles: ["test/support/environment.ts"],
    unstubEnvs: true,
    projects: [
      // By default one core is left idle, which is half of a small machine.
      {
        extends: true,
        test: { name: "quick", include: ["test/*.test.ts"], testTimeout: 120_000, maxWorkers: "100%" },
      },
      // One file at a time: two embedded models on the same cores slow each other to a crawl.
      {
        extends: true,
        test: {
          name: "full",
          include: ["test/full/*.test.ts"],
          testTimeout: 600_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
