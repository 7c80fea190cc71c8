#!/usr/bin/env bash
# shellcheck source=/dev/null
source "$TEAMTUNE_ADAPTER_LIB"
parse_adapter_args "$@"
activate_env modern
cd "$REPO_ROOT/lab" || exit

signs=${TEAMTUNE_INFERENCE_ARTIFACT:-}

if [[ $MODE != eval ]]; then
  # The script names its file after the time, so it can only be found as what is newer than this one.
  marker=$(mktemp)
  trap 'rm -f "$marker"' EXIT
  run_stage python bin/paint.py -llm "$MODEL" ${LIMIT:+-howmany "$LIMIT"}
  signs=$(newest_since "$marker" out/*/signs-*.csv)
  if [[ -n ${CREATIVITYPRISM_ADAPTER_DRYRUN:-} ]]; then signs=out/TIME/signs-TIME.csv; fi
  emit_artifact inference "$signs"
fi

if [[ $MODE != inference ]]; then
  run_stage python bin/passer_by.py "$signs" --critic="$JUDGE"
  emit_artifact eval "$(dirname "$signs")/opinions.json"
fi
