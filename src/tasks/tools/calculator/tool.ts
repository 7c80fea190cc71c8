import { z } from "zod";
import { defineTool } from "../../tool.ts";
import { evaluate } from "./evaluate.ts";
import { NAMES } from "./names.ts";
import { Miscalculation, printed } from "./numbers.ts";

export const calculator = defineTool({
  name: "calculator",
  description: `Works out one numeric expression as Python would. It knows + - * / // % **, brackets, and these names: ${NAMES}. Angles are in radians.`,
  parameters: z.object({ expression: z.string().describe("For example: sqrt(2) * 3**4 / 7") }),
  run({ expression }) {
    try {
      return printed(evaluate(expression));
    } catch (error) {
      if (error instanceof Miscalculation) return `ERROR: ${error.message}`;
      throw error;
    }
  },
});
