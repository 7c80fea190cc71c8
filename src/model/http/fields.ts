import { z } from "zod";

/** A reply is paid for, so a count that makes no sense is passed over, not refused. */
export const Count = z.number().min(0).optional().catch(undefined);

/** The text of a list of parts, without those that hold reasoning. */
export const TextParts = z
  .array(z.object({ type: z.string(), text: z.unknown().optional() }))
  .transform((parts) =>
    parts.flatMap(({ type, text }) => (type === "text" || type === "output_text" ? [text] : [])).join(""),
  );

export const ChatContent = z.union([z.string(), TextParts]).nullish();
