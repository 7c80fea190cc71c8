import { defineTask, defineTool } from "teamtune";
import { z } from "zod";

const multiply = defineTool({
  name: "multiply",
  description: "Multiplies two numbers.",
  parameters: z.object({ a: z.number(), b: z.number() }),
  run: ({ a, b }) => a * b,
});

export default defineTask({
  name: "crates",
  options: z.object({ orders: z.int().min(1).default(200).describe("how many orders to make up") }),
  load: ({ orders }) =>
    Array.from({ length: orders }, (_, index) => {
      const input = { crates: 101 + 7 * index, bottles: 12 + (index % 37) };
      return { id: `order-${index + 1}`, input, gold: input.crates * input.bottles };
    }),
  prompt: "Work out the size of the order.",
  message: ({ crates, bottles }) => `How many bottles are in ${crates} crates of ${bottles}?`,
  tools: [multiply],
  contract: "End with the line `Total: <number>`.",
  extract(reply) {
    const total = [...reply.text.matchAll(/Total: *(\d[\d,]*)/g)].at(-1)?.[1];
    return total === undefined ? undefined : Number(total.replaceAll(",", ""));
  },
  score(total, { gold }) {
    if (total === gold) return { score: 1, feedback: "Right." };
    return { score: 0, feedback: `It said ${total}, but there are ${gold}. The multiply tool is exact.` };
  },
  idealReply: ({ gold }) => `Total: ${gold}`,
});
