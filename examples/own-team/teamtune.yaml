task: returns.csv
team: team.yaml
prompt: Decide what to do about a customer's return.
