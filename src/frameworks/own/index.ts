import { messageOf, PausedError, SetupError } from "../../base/errors.ts";
import { sum } from "../../base/lists.ts";
import { asText } from "../../base/text.ts";
import { keysIn, redacted } from "../../base/variables.ts";
import { unlessAborted } from "../../base/waves.ts";
import type { AgentContext, AgentFunction, OwnProgram } from "../../teams/own-program.ts";
import { lastLines } from "../child.ts";
import type { Framework } from "../framework.ts";
import { nativeLoop } from "../native.ts";
import { type Program, ProgramFailed, type Visit } from "../program.ts";
import { callerOf } from "./caller.ts";
import { commandRunner } from "./command.ts";

const MOST_CALLS_PER_ROLE = 100;

/** A function or a command of the user's own, as the team. */
export function ownFramework(own: OwnProgram): Framework {
  return {
    async start({ team, keyVariables }) {
      const answer = "run" in own ? functionRunner(own.run, keyVariables) : commandRunner(own, keyVariables);
      const program: Program = {
        title: "The program",
        usesSeatTools: false,
        mostCalls: () => sum(team.roles.map(({ maxCalls = MOST_CALLS_PER_ROLE }) => maxCalls)),
        callerOf,
        async play(visit) {
          visit.startClock();
          return { replies: [{ text: (await answer(contextOf(visit))).trim() }] };
        },
      };
      return { loop: nativeLoop, program };
    },
  };
}

function contextOf({ input, opening, contract, seats, baseUrl, apiKey, signal }: Visit): AgentContext {
  const tools = new Map(seats.flatMap((seat) => seat.tools.map((tool) => [tool.name, tool])));
  return {
    ...{ input, contract, baseUrl, apiKey, signal },
    // A program may well add to the list that it is given.
    messages: structuredClone(opening),
    prompts: Object.fromEntries(seats.map(({ name, system }) => [name, system])),
    tools: [...tools.values()],
  };
}

function functionRunner(run: AgentFunction, keyVariables: readonly string[]) {
  async function answer(context: AgentContext): Promise<string> {
    try {
      return asText((await run(context)) ?? "");
    } catch (error) {
      if (error instanceof PausedError || error instanceof SetupError) throw error;
      const said = (error instanceof Error && error.stack) || messageOf(error);
      throw new ProgramFailed("threw an error", lastLines(redacted(said, keysIn(keyVariables))));
    }
  }
  // A function cannot be killed, so it is only no longer waited for.
  return (context: AgentContext) => unlessAborted(answer(context), context.signal);
}
