import OpenAI from "openai";
import { defineTeam } from "teamtune";

export default defineTeam({
  roles: {
    router: "Route the ticket to billing, login, shipping, returns or bug. Reply with that one word.",
  },
  async run({ input, prompts, baseUrl, apiKey }) {
    const client = new OpenAI({ baseURL: baseUrl, apiKey });
    const reply = await client.responses.create({ model: "any", instructions: prompts.router, input });
    return reply.output_text;
  },
});
