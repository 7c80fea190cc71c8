task: ../tickets/tickets.csv
team: agent.ts
