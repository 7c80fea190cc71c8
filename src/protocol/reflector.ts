import { digest, sha256 } from "../base/digest.ts";
import { occurrenceCounter } from "../base/lists.ts";
import { totalUsage, type Usage } from "../model/usage.ts";
import { completeWithinWindow } from "./context-fit.ts";
import type { Job, JobPlan } from "./job.ts";
import type { Reflection, ReflectionRequest } from "./search.ts";
import { FILES } from "./store/layout.ts";
import { tagged } from "./store/sealed.ts";

interface Line extends Reflection {
  request_sha256: string;
  seed: number;
  usage: Usage;
}

const ADVICE = {
  cut_off:
    "A reflection was cut off, so it could not be used. If that recurs, start a job with a higher --reflection-max-tokens.",
  refused: "The reflection model refused a request as too long or against its rules.",
};

/** Asks the reflection model through a journal, so that each reply is paid for once. */
export async function openReflector(
  { bench, folder, seeds }: Job,
  { address, decoding }: JobPlan["reflection"],
) {
  const model = bench.client.model(address);
  bench.client.willNeed(address);
  const journal = await folder.journal<Line>(FILES.search, "reflections.jsonl");
  const earlier = new Map(journal.earlier.map((line) => [`${line?.request_sha256} ${line?.seed}`, line]));
  const earlierSends = occurrenceCounter();
  const used: Line[] = [];

  async function send(
    { prompt, label, temperature }: Required<ReflectionRequest>,
    key: string,
    seed: number,
  ) {
    const { completion, sentChars } = await completeWithinWindow(model, prompt, {
      ...decoding,
      temperature,
      seed,
    });
    const text = completion?.message.content ?? "";
    const ending = completion ? (completion.finishReason === "length" ? "cut_off" : "done") : "refused";
    const line = tagged("reflection", {
      request_sha256: key,
      seed,
      label,
      temperature,
      prompt_sha256: sha256(prompt),
      prompt_chars: prompt.length,
      sent_chars: sentChars,
      finish_reason: completion?.finishReason ?? null,
      ending,
      text,
      usage: totalUsage(completion ? [completion.usage] : []),
    } as const);
    folder.keep();
    await journal.append(line);
    return line;
  }

  return {
    async reflect(asked: string | ReflectionRequest): Promise<Reflection> {
      const {
        prompt,
        label = "",
        temperature = decoding.temperature,
      } = typeof asked === "string" ? { prompt: asked } : asked;
      const request = { prompt, label, temperature };
      const key = digest(request);
      const seed = seeds.reflection(key, earlierSends(key));
      const line = earlier.get(`${key} ${seed}`) ?? (await send(request, key, seed));
      used.push(line);
      bench.meter.tokens(line.usage.total_tokens);
      if (line.ending !== "done") bench.meter.notify(ADVICE[line.ending]);
      return { text: line.text, ending: line.ending };
    },
    totals: () => ({
      usage: totalUsage(used.map(({ usage }) => usage)),
      requests: used.length,
      unusable: used.filter(({ ending, text }) => ending !== "done" || text === "").length,
    }),
  };
}
