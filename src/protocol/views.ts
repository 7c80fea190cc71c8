import type { Cell } from "../rollout/cell.ts";
import { openingMessages, openingText } from "../tasks/task.ts";
import { agentsOf, maskableAgents } from "../teams/agents.ts";
import type { TaskView, TeamView } from "./search.ts";
import { tunableRoles } from "./tunable.ts";

const SHAPES = { last: "chain", first: "star", all: "peers" } as const;

/** No contract is added to the prompts of a user's program, which have rules of their own to keep. */
const PROGRAM_RULE =
  "A program fills the prompts in and reads the replies. So each prompt must keep its placeholders, and all that it says of the reply's form.";

export function taskView({ task, team }: Cell): TaskView {
  const { program } = team.topology;
  return {
    name: task.name,
    contract: program ? PROGRAM_RULE : task.contract,
    message: (row) => openingText(openingMessages(task, row.input)),
    // Examples must not teach a label that the program does not expect.
    idealReply: (row) => task.idealReply?.(row).replace(program ? /^Answer: / : /^/, ""),
  };
}

export function teamView({ names, team, toolbox }: Cell): TeamView {
  const roles = tunableRoles(team);
  const agents = agentsOf(team);
  return {
    topology: names.topology,
    summary: team.topology.summary,
    size: team.size,
    shape: SHAPES[team.topology.answeredBy],
    rounds: team.rounds,
    members: Object.fromEntries(team.roles.map(({ name, members = 1 }) => [name, members])),
    roles,
    allRoles: team.roles.map(({ name }) => name),
    maskable: maskableAgents(team).map(({ name, role }) => ({ name, role: role.name })),
    jobs: Object.fromEntries(team.roles.map(({ name, job }) => [name, job])),
    answeringRoles: roles.filter((name) => agents.some(({ role, answers }) => answers && role.name === name)),
    tools: toolbox.labels.map(({ name }) => name),
  };
}
