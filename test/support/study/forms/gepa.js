import { blockAfter } from "../../quoted.js";
import { rewritten } from "../mind.js";

export default function reply(request, edit) {
  const prompt = blockAfter("works under this instruction:", request);
  const [, role] = request.match(/in the role "(\w+)"/) ?? [];
  if (prompt) return `\`\`\`\n${rewritten(prompt, edit({ [role]: prompt }))}\n\`\`\``;
}
