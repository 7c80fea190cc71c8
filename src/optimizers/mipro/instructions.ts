import { range } from "../../base/lists.ts";
import type { Search, TeamView } from "../../protocol/search.ts";
import { ask } from "./ask.ts";
import { summarizeData } from "./data-summary.ts";
import type { DemoSet } from "./demo-sets.ts";
import type { MiproSettings } from "./settings.ts";

const TIPS = [
  undefined,
  "Be inventive.",
  "Be brief and clear.",
  "Be detailed and informative.",
  "Present the task as one where much is at stake.",
  "Give the model a persona that fits the task.",
];
const DEMOS_SHOWN = 3;

/** For each role, its seed instruction and then a new one for each further demo set. */
export async function proposeInstructions(
  search: Search,
  sets: DemoSet[],
  settings: MiproSettings,
): Promise<string[][]> {
  const { seed, team, task, random } = search;
  const summary = settings.data_aware ? await summarizeData(search, settings.data_batch_size) : undefined;
  const outline = teamOutline(team);

  async function propose(role: string, slot: number, tip: string | undefined): Promise<string | undefined> {
    const label = (step: string) => `${role} ${slot} ${step}`;
    const demos = [...sets.slice(slot), ...sets.slice(0, slot)]
      .flatMap((set) => set(role))
      .slice(0, DEMOS_SHOWN);
    const shown = settings.demo_aware ? demos.map((demo) => JSON.stringify(demo)).join("\n") : "";
    const examples = shown || "There are no examples.";
    const signature = `The role "${role}". Its job: ${team.jobs[role]}`;

    let program = {};
    if (settings.program_aware) {
      const team_description =
        (await ask(search, {
          label: label("team"),
          inputs: { team_outline: outline, examples },
          request: "Say what task this team of model agents solves, and how it goes about it.",
          output: "description",
        })) ?? team.summary;
      const role_description =
        (await ask(search, {
          label: label("role"),
          inputs: { team_outline: outline, examples, team_description, role: signature },
          request: "Say what this one role contributes to the team's work.",
          output: "description",
        })) ?? team.jobs[role];
      program = { team_outline: outline, team_description, role_description };
    }
    return ask(search, {
      label: label("instruction"),
      inputs: {
        data_summary: summary,
        ...program,
        role: signature,
        examples,
        current_instruction: seed.roles[role],
        fixed_rule_for_the_final_reply: task.contract,
        tip,
      },
      request: "Write a new instruction for this role, one that will make a model do the task better.",
      output: "instruction",
      temperature: settings.proposal_temperature,
    });
  }

  // Each tip is drawn before any chain waits, so the order of replies cannot change a draw.
  const forRole = (role: string) =>
    range(sets.length).map(async (slot) => {
      const proposal = slot > 0 && propose(role, slot, settings.tip_aware ? random.pick(TIPS) : undefined);
      return (await proposal) || (seed.roles[role] ?? "");
    });
  return Promise.all(team.roles.map((role) => Promise.all(forRole(role))));
}

function teamOutline({ topology, summary, size, allRoles: roles, jobs, tools }: TeamView): string {
  return [
    `Topology: ${topology}, of size ${size}. ${summary}`,
    "Roles, in order:",
    ...roles.map((role) => `- ${role}: ${jobs[role]}`),
    `Tools: ${tools.join(", ") || "none"}`,
  ].join("\n");
}
