import type { Reply } from "../../tasks/transcript.ts";

export const STATUSES = ["not_started", "in_progress", "completed", "blocked"];
export const CONFIDENCES = ["low", "medium", "high"];

/** What a task suggests that its agents also report. */
export interface ReportHints {
  tags: readonly string[];
  fields: readonly string[];
}

export interface Parsed {
  /** Empty when the report is valid. */
  errors: string[];
  parsed: Record<string, unknown>;
}

/** All that is known of a reply that holds no valid report. */
export interface Cover {
  status: string;
  summary: string;
  next: string;
  role: string;
}

/** How agents write to each other. */
export interface Format {
  summary: string;
  /** What every system prompt asks for. Freeform asks for nothing. */
  instruction?(hints: ReportHints): string;
  parse(text: string): Parsed;
  /** Puts a valid report in front of a text that has none. */
  cover(cover: Cover, text: string): string;
  /** The texts in which to look for a reply's answer, in order. A report is no part of one. */
  readings(text: string): string[];
}

const SUMMARY_CHARS = 500;

/** A valid report goes on as it was written. Any other text gets a cover, and is never cut. */
export function render(format: Format, { text, role, ending }: Reply): string {
  if (format.parse(text).errors.length === 0) return text;
  const whole = text.trim();
  return format.cover(
    {
      status: whole === "" ? "blocked" : ending === "done" ? "completed" : "in_progress",
      summary:
        excerpt(whole.replace(/\s+/g, " "), SUMMARY_CHARS).replace("\n", " ") || "The sender wrote nothing.",
      next: whole === "" ? "Go on without it." : "Read the sender's own text, which follows.",
      role,
    },
    whole,
  );
}

export function excerpt(text: string, maxChars: number): string {
  return text.length > maxChars ? `${text.slice(0, maxChars).toWellFormed()}\n...<truncated>...` : text;
}

/** Why a value is not one of those allowed, if so. Letter case and a closing mark do not count. */
export function unlessOneOf(allowed: readonly string[], name: string, value: string): string[] {
  const word = value
    .trim()
    .toLowerCase()
    .replace(/^[.,;:]{1,9}|[.,;:]{1,9}$/g, "");
  return allowed.includes(word) ? [] : [`invalid ${name}: ${excerpt(value, 40)}`];
}
