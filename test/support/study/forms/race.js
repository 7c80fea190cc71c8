import { quoted } from "../../quoted.js";

export default function reply(request, edit) {
  if (!request.includes("# Roles that you may edit")) return undefined;
  const [roles, ...failures] = request.split(/^## Failure \d+$/m);
  const sections = roles.split(/^## /m).slice(1);
  const prompts = Object.fromEntries(sections.map((section) => [section.split("\n", 1)[0], section]));
  const edits = edit(prompts).map(({ role, add, remove }) => {
    const [, topic] = (add ?? remove).match(/ on (\w+),/) ?? [];
    const line = prompts[role].split("\n").find((one) => one.endsWith(`. ${remove}`));
    const cited = failures.flatMap((text, index) =>
      quoted("task", text).includes(`; on ${topic}`) ? index + 1 : [],
    );
    return { failures: cited, role, remove: line ? [line.split(".", 1)[0]] : [], add };
  });
  return JSON.stringify({ edits });
}
