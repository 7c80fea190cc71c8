import { apiBankFolder, LOG_IN } from "../support/apibank.ts";
import { appsRow, block, lcbRow, rowsFile } from "../support/code-rows.ts";
import { cells, golden, scriptedTeam, TOPOLOGIES } from "../support/golden.ts";
import { QUESTION, rowsFile as toolhopFile } from "../support/toolhop.ts";

const script = scriptedTeam(block("print(2 * int(input()))"), ["python_exec", { code: "print(6 * 7)" }]);
const on = (task, row) => () => ({ task, taskOptions: { data: rowsFile(row) } });

golden(
  "lcb",
  on("lcb", lcbRow("a", [["2", "4"]])),
  cells({ topologies: TOPOLOGIES.slice(0, 5), formats: ["freeform"] }),
  script,
);
golden(
  "apps",
  on("apps", appsRow(1, { inputs: ["2"], outputs: ["4"] })),
  cells({ sizes: [2], formats: ["structured_soft"] }),
  script,
);
golden(
  "toolhop",
  () => ({ task: "toolhop", taskOptions: { data: toolhopFile([QUESTION]) } }),
  [
    ...cells({ topologies: ["single", "independent", "decentralized"], sizes: [2], formats: ["freeform"] }),
    ...cells({ topologies: ["sequential", "centralized"], formats: ["freeform"] }),
  ],
  scriptedTeam("<answer>1815</answer>", ["birth_year", { name: "Ada" }]),
);
golden(
  "apibank",
  () => ({ task: "apibank", taskOptions: { data: apiBankFolder(LOG_IN) } }),
  [
    ...cells({ topologies: ["single", "sequential", "centralized"], sizes: [10], formats: ["freeform"] }),
    ...cells({ topologies: ["independent", "decentralized"], sizes: [2], formats: ["structured_soft"] }),
  ],
  scriptedTeam("[GetUserToken(username='ann', password='pw')]"),
);
