#!/usr/bin/env bash
# shellcheck source=/dev/null
source "$TEAMTUNE_ADAPTER_LIB"
parse_adapter_args "$@"
activate_env modern
cd "$REPO_ROOT/tasks/TASK_NAME" || exit

# teamtune sets this variable under --eval-only.
riddles=${TEAMTUNE_INFERENCE_ARTIFACT:-$OUTPUT_DIR/riddles.jsonl}

if [[ $MODE != eval ]]; then
  run_stage python main.py write "$MODEL" "$riddles" ${LIMIT:+--first "$LIMIT"}
  emit_artifact inference "$riddles"
fi

if [[ $MODE != inference ]]; then
  run_stage python main.py rate "$JUDGE" "$riddles" --into "$OUTPUT_DIR/ratings.json"
  emit_artifact eval "$OUTPUT_DIR/ratings.json"
fi
