import { z } from "zod";
import { SetupError } from "../../../base/errors.ts";
import { about, text } from "../../../base/fields.ts";
import { VERSION } from "../../../base/version.ts";

export const WIKIPEDIA_OPTIONS = {
  wikipediaContact: text()
    .optional()
    .meta({
      ...about(
        "address",
        "your e-mail or web address, which Wikimedia requires (or TEAMTUNE_WIKIPEDIA_CONTACT)",
      ),
      affectsScores: false,
    }),
  wikipediaUrl: z
    .url({ protocol: /^https?$/, error: "Give the address of an api.php" })
    .default("https://en.wikipedia.org/w/api.php")
    .meta(about("url", "the MediaWiki API")),
  wikipediaRate: z
    .number()
    .min(1)
    // Wikimedia allows 200.
    .default(180)
    .meta({ ...about("n", "the most requests to it in a minute"), affectsScores: false }),
};

export interface Service {
  url: string;
  userAgent: string;
  requestsPerMinute: number;
}

export function serviceOf(options: z.output<z.ZodObject<typeof WIKIPEDIA_OPTIONS>>): Service {
  const contact = (options.wikipediaContact ?? process.env.TEAMTUNE_WIKIPEDIA_CONTACT ?? "").trim();
  // It goes into a header, between brackets.
  const isAddress = /^[ -~]{1,200}$/.test(contact) && /\w@\w|https?:\/\/\w/.test(contact);
  if (!isAddress) {
    throw new SetupError({
      problem:
        contact === ""
          ? "Wikimedia requires every program that calls Wikipedia to name a contact."
          : "The Wikipedia contact is not an e-mail or web address in plain ASCII.",
      mend: "Set --wikipedia-contact or TEAMTUNE_WIKIPEDIA_CONTACT to your e-mail or web address, or use --wikipedia offline.",
    });
  }
  const { origin, pathname } = new URL(options.wikipediaUrl);
  return {
    url: origin + pathname,
    userAgent: `teamtune/${VERSION} (${contact})`,
    requestsPerMinute: options.wikipediaRate,
  };
}
