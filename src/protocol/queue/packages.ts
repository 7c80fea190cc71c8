import { notInstalled } from "../../base/errors.ts";

/** For the import of the dispatcher or the worker, which alone load the optional packages. */
export const queueNotInstalled = notInstalled("--queue", "bullmq@6 ioredis@6");
