#!/usr/bin/env bash
# Runs a Shakedown command as a Slurm array, merges the shards, and exits as the merge does.
#
#   slurm.sh 4 scan openapi.yaml --budget 10m -- ./start-app --port {port}
#
# Run it in a folder that all nodes share. Each task starts its own instance of the app, on a free port.
# SBATCH_PARTITION, SBATCH_TIMELIMIT and the like reach sbatch, and SHAKEDOWN names the program.
set -euo pipefail
count=${1:?give the number of shards, and then the arguments for shakedown}
shift
shakedown=${SHAKEDOWN:-shakedown}
results=$(mktemp -d "$PWD/shakedown-shards.XXXXXX")

# A task that is requeued resumes. Findings are for the merge to judge.
sbatch --wait --job-name=shakedown --array="1-$count" --requeue --output="$results/%a.log" \
  /dev/stdin "$shakedown" "$count" "$results" "$@" <<'TASK' || true
#!/bin/sh
shakedown=$1 count=$2 results=$3
shift 3
"$shakedown" --shard "auto/$count" --resume --out "$results/$SLURM_ARRAY_TASK_ID" "$@" || [ $? -eq 1 ]
TASK
echo "The shards and their logs are in $results" >&2
exec "$shakedown" merge "$results"
