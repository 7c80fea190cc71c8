import { messageOf, SetupError } from "../base/errors.ts";
import type { Table } from "./table.ts";

export function readJsonl(path: string, text: string): Table {
  const objects = text
    .split(/\r\n?|\n/)
    .map((content, index) => ({ line: index + 1, content }))
    .filter(({ content }) => content.trim() !== "")
    .map(({ line, content }) => ({ line, fields: parseObject(content, `${path}, line ${line},`) }));
  const columns = [...new Set(objects.flatMap(({ fields }) => Object.keys(fields)))];
  const records = objects.map(({ line, fields }) => ({ line, cells: columns.map((name) => fields[name]) }));
  return { path, columns, records };
}

function parseObject(content: string, place: string): Record<string, unknown> {
  try {
    const value: unknown = JSON.parse(content);
    if (typeof value !== "object" || value === null || Array.isArray(value))
      throw new Error("it has no keys");
    return value as Record<string, unknown>;
  } catch (cause) {
    throw new SetupError({
      problem: `${place} is not a JSON object (${messageOf(cause)}).`,
      mend: "Write one whole object on each line.",
      cause,
    });
  }
}
