import type { Framework } from "./framework.ts";
import { native } from "./native.ts";

export const FRAMEWORKS: Record<string, Framework> = { native };
