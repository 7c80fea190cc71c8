import { digest, seedFromDigest } from "../base/digest.ts";
import { occurrenceCounter } from "../base/lists.ts";
import { totalUsage, type Usage } from "../model/usage.ts";
import type { ScoreContext } from "../tasks/task.ts";
import type { Runtime } from "./meeting.ts";

/** The judge of one rollout. Its seeds come from the question alone, so equal answers get equal verdicts. */
export function openJudge({ model, decoding }: Runtime["judge"]) {
  const earlierAsks = occurrenceCounter();
  const usages: Usage[] = [];
  const ask: ScoreContext["judge"] = async (prompt) => {
    const seed = seedFromDigest(digest(["judge", prompt, earlierAsks(prompt)]));
    const completion = await model.complete({
      ...decoding,
      seed,
      messages: [{ role: "user", content: prompt }],
    });
    usages.push(completion.usage);
    return {
      text: completion.message.content,
      ending: completion.finishReason === "length" ? "cut_off" : "done",
    };
  };
  return { ask, usage: () => totalUsage(usages) };
}
