#!/usr/bin/env bash
#SBATCH --job-name=teamtune
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=12:00:00
# Valkey and the sweep run on the first node, and a worker on each. Arguments go to `teamtune sweep`.
# Submit it from a folder that all nodes share, with teamtune and valkey-server on PATH.
set -euo pipefail

host=${QUEUE_HOST:-$(hostname)}
port=${QUEUE_PORT:-$((20000 + SLURM_JOB_ID % 10000))}
queue=redis://$host:$port
TEAMTUNE_QUEUE_PASSWORD=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')
export TEAMTUNE_QUEUE_PASSWORD

# The password goes in on stdin, since other users can read a command line.
valkey-server - < <(printf '%s\n' "bind $host" "port $port" 'save ""' "requirepass $TEAMTUNE_QUEUE_PASSWORD") >&2 &
valkey=$!
srun --kill-on-bad-exit=0 --wait=0 teamtune worker --queue "$queue" --concurrency 16 >&2 &
workers=$!
trap 'kill "$workers" "$valkey"' EXIT

teamtune sweep "$@" --queue "$queue" --concurrency $((16 * SLURM_JOB_NUM_NODES))
