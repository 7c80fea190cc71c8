import { defineTool } from "teamtune";
import { z } from "zod";

const DAYS_SINCE_DELIVERY: Record<string, number> = { A1: 3, A2: 45, A3: 12, A4: 29, A5: 31, A6: 90 };

export const lookUpOrder = defineTool({
  name: "look_up_order",
  description: "Tells when an order was delivered.",
  parameters: z.object({ order: z.string().describe("The order's code, such as A1.") }),
  run({ order }) {
    const days = DAYS_SINCE_DELIVERY[order];
    if (days === undefined) throw new Error(`There is no order ${order}.`);
    return `Order ${order} was delivered ${days} days ago.`;
  },
});
