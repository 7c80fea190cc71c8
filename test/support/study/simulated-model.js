import { readdirSync } from "node:fs";
import { playAgent } from "./agents.js";
import { editsFor } from "./mind.js";

// A form says which prompts a request lets the writer edit, and words the writer's edits as that request asks.
const FORMS = await Promise.all(
  readdirSync(new URL("forms", import.meta.url)).map(
    async (file) => (await import(/* @vite-ignore */ new URL(`forms/${file}`, import.meta.url).href)).default,
  ),
);

/** The script of a world's one simulated model. It is never told which method asks. */
export const scriptIn = (world) => (request) => {
  if (request.system !== undefined) return playAgent(world, request);
  const edit = (prompts) => editsFor(world, request, prompts);
  return FORMS.reduce((reply, form) => reply ?? form(request.user, edit), undefined);
};
