# Is a chain of two better than one agent, and does either gain from tuning? 4 configurations, 12 jobs.
task: ../tickets/tickets.csv
prompt: Route the ticket to one queue.
topology: [single, sequential]
team-size: 2
method:
  - gepa
  - { method: mipro, name: demos-only, set: { propose_instructions: false } }
seed: [0, 1, 2]
budget: 200
