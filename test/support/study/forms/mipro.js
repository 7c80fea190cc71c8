import { quoted } from "../../quoted.js";
import { rewritten } from "../mind.js";

const lessonsIn = (text) => [...new Set(text.match(/^For questions on .*/gm))];

export default function reply(request, edit) {
  const [, tag] = request.match(/Put your reply between <(\w+)> and <\/\1>\.$/) ?? [];
  if (!tag) return undefined;
  const prompt = quoted("current_instruction", request);
  const opening = prompt || "The rows ask for figures.";
  // What it noted on the data goes on into the summary, and from there into each instruction.
  const noted = lessonsIn(quoted("notes", request) + quoted("data_summary", request)).map((add) => ({ add }));
  const known = rewritten(opening, noted);
  return `<${tag}>${rewritten(known, edit({ any: known + quoted("notes_so_far", request) }))}</${tag}>`;
}
