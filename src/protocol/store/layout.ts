/** Everything that teamtune writes at the top of a folder. */
export const FILES = {
  job: "job.json",
  search: "optimization",
  optimization: "optimization.json",
  evaluations: "evaluations",
  selection: "selection.json",
  prompts: "prompts",
  test: "test.json",
  result: "result.json",
  account: "account.jsonl",
  run: "run.json",
  records: "records.jsonl",
  predictions: "predictions.jsonl",
  summary: "summary.json",
};
