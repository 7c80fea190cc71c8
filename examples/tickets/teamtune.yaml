# yaml-language-server: $schema=../../teamtune.schema.json
# Any flag can be a key here, and a flag wins over its key. Paths start from this file's folder.

# Made-up support tickets, written by a model and model-labelled. Put your own rows in their place.
task: tickets.csv
prompts: prompts

# Your own model. With none, a small embedded one runs.
# model: NAME
# base-url: http://localhost:8000/v1

# What follows suits the embedded model, which learns from examples but cannot write instructions.
# With a capable model, delete it: GEPA then rewrites the prompt within 600 rollouts.
method: mipro
set:
  max_labeled_demos: 15
  max_bootstrapped_demos: 0
  propose_instructions: false
budget: 140
max-tokens: 32
