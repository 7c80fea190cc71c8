import { Template } from "@huggingface/jinja";
import type { LlamaModel, Token } from "node-llama-cpp";
import { messageOf, SetupError } from "../../base/errors.ts";
import type { PlainMessage } from "./plain-tools.ts";

export interface Prompt {
  tokens: Token[];
  /** How many tokens come before the first user text. Other requests are likely to share them. */
  prefixLength: number;
}

/** Marks where the rendered text is cut before it is tokenized. Unicode keeps it for such private use. */
const CUT = "\uFDD0";

/** Gives a function that writes messages as tokens, by the model's own chat template. */
export function promptWriter(model: LlamaModel, source: string) {
  const render = templateRenderer(model, source);
  const hasSystemRole = rendersSystemRole(render);
  const controlText = controlTextPattern(model);

  const tokenize = (messages: PlainMessage[], thinking?: boolean) => {
    // Cut after its first character, the text of a control token can only be read as text.
    const safe = messages.map(({ role, content }) => ({
      role: role === "system" && !hasSystemRole ? "user" : role,
      content: content.replace(controlText, `$&${CUT}`),
    }));
    const tokens = render(joinNeighbours(safe), thinking)
      .split(CUT)
      .flatMap((text, index) => model.tokenize(text, true, index > 0 ? "trimLeadingSpace" : undefined));
    return opened(model, tokens);
  };

  // A template that cannot write the simplest chat should stop the job before it starts.
  tokenize([{ role: "user", content: "Hello" }]);

  return (messages: PlainMessage[], thinking?: boolean): Prompt => {
    const tokens = tokenize(messages, thinking);
    const opening = messages.filter(({ role }) => role === "system");
    const blank = tokenize([...opening, { role: "user", content: "" }], thinking);
    const firstDifference = tokens.findIndex((token, index) => token !== blank[index]);
    return { tokens, prefixLength: Math.max(0, firstDifference) };
  };
}

/** Its author writes any control tokens themselves. */
export function rawPrompt(model: LlamaModel, text: string): Prompt {
  return { tokens: opened(model, model.tokenize(text, true)), prefixLength: 0 };
}

function opened({ tokens: { bos, shouldPrependBosToken } }: LlamaModel, tokens: Token[]): Token[] {
  return shouldPrependBosToken && bos !== null && tokens[0] !== bos ? [bos, ...tokens] : tokens;
}

type Render = (messages: PlainMessage[], thinking?: boolean) => string;

function templateRenderer(model: LlamaModel, source: string): Render {
  const mend = "Name an instruction-tuned model, or serve this one and set --base-url.";
  const text = model.fileInfo.metadata.tokenizer.chat_template;
  if (!text) throw new SetupError({ problem: `${source} has no chat template.`, mend });
  let template: Template | undefined;
  return (messages, thinking) => {
    try {
      // Some templates write today's date, and then a job would resume differently tomorrow.
      template ??= new Template(text.replaceAll("strftime_now", "fixed_date"));
      return template.render({
        messages,
        add_generation_prompt: true,
        bos_token: model.tokens.bosString ?? "",
        eos_token: model.tokens.eosString ?? "",
        fixed_date: () => "1 Jan 2026",
        ...(thinking !== undefined && { enable_thinking: thinking }),
      });
    } catch (cause) {
      const problem = `The chat template of ${source} failed: ${messageOf(cause)}.`;
      throw new SetupError({ problem, mend, cause });
    }
  };
}

/** Some templates refuse a system message, and some drop it. */
function rendersSystemRole(render: Render): boolean {
  try {
    return render([
      { role: "system", content: CUT },
      { role: "user", content: "Hello" },
    ]).includes(CUT);
  } catch {
    return false;
  }
}

/** Matches the first character of any control token's text. */
function controlTextPattern(model: LlamaModel): RegExp {
  const texts = model.fileInfo.metadata.tokenizer.ggml.tokens.filter((text, id) => {
    const { control, unknown, userDefined } = model.getTokenAttributes(id as Token);
    // llama.cpp files some control tokens, such as <|start|>, with the ordinary added ones.
    return control || unknown || (userDefined && text.startsWith("<|"));
  });
  const escaped = texts.filter(Boolean).map((text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`(?=${escaped.join("|") || "$"}).`, "gsu");
}

/** Many templates insist that roles alternate. */
function joinNeighbours(messages: PlainMessage[]): PlainMessage[] {
  const joined: PlainMessage[] = [];
  for (const { role, content } of messages) {
    const last = joined.at(-1);
    if (last?.role === role) last.content += `\n\n${content}`;
    else joined.push({ role, content });
  }
  return joined;
}
