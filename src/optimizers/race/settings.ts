import { z } from "zod";
import { count, flag } from "../setting-kinds.ts";

export const RaceSettings = z.object({
  group_size: count(1, 4, "failures that one reflection reads, beside as many solved rows"),
  blame: flag("let a reflection choose the role to edit; if false, the roles take turns"),
  screen_rows: count(0, 2, "failures on which an edit is tried alone before it may race"),
  max_lesson_chars: count(0, 2000, "the length of one role's lessons; at 0 nothing is reflected on"),
  max_examples: count(0, 16, "train rows that a prompt may show with their right answers"),
  block_rows: count(1, 16, "rows that all candidates of a heat run before losers are dropped"),
  max_blocks: count(0, 2, "blocks in one heat; at 0 screened edits are kept untested, and no examples"),
  patience: count(1, 3, "stop after this many rounds in a row with no gain"),
});

export type RaceSettings = z.output<typeof RaceSettings>;
