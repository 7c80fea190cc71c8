# shellcheck shell=bash disable=SC2034
# The library that an external task's adapter sources. docs/external-reference.md describes each function.
# It keeps to bash 3.2, which is what macOS has.

# Without -E the trap would not fire inside a function.
set -Eeuo pipefail

_teamtune_library=${BASH_SOURCE[0]}
_teamtune_home=$(CDPATH='' cd -- "$(dirname -- "$_teamtune_library")/.." && pwd)
ADAPTER_DIR=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
REPO_ROOT=${TEAMTUNE_TASK_ROOT:-${ADAPTER_DIR%/registry/adapters}}
export CREATIVITYPRISM_DATA_DIR=${CREATIVITYPRISM_DATA_DIR:-$REPO_ROOT/tasks/prism_v1/data/processed}
export CREATIVITYPRISM_API_KEYS=${CREATIVITYPRISM_API_KEYS:-$REPO_ROOT/api_keys.json}
DATA_DIR=$CREATIVITYPRISM_DATA_DIR

# Arguments: the status, the command as written, and the words of the function that it stands in.
_teamtune_failed() {
  # Errors do not end a $(...) or a part under `set +e`, and this must not either.
  [[ $- == *e* ]] || return 0
  # A subshell's failure is told by its parent, if it matters there.
  [[ $BASH_SUBSHELL -eq 0 ]] || exit "$1"
  local command=$2 frame=1
  while [[ ${BASH_SOURCE[frame]-} == "$_teamtune_library" ]]; do frame=$((frame + 1)); done
  local file=${BASH_SOURCE[frame]-$0} line=${BASH_LINENO[frame - 1]}
  if [[ $command == '"$@"' ]]; then
    command=$3
  elif [[ -f $file && ($frame -gt 1 || $command == return*) ]]; then
    command=$(sed -n "${line}s/^[[:space:]]*//p" "$file")
  fi
  printf '%s, line %s: %s failed with status %s\n' "$file" "$line" "$command" "$1" >&2
  exit "$1"
}
trap '_teamtune_failed "$?" "$BASH_COMMAND" "${*-}"' ERR

_teamtune_is_dry() { [[ -n ${CREATIVITYPRISM_ADAPTER_DRYRUN:-} ]]; }
_teamtune_say() { printf '%s\n' "$*" >&2; }
_teamtune_node() { "${TEAMTUNE_NODE:-node}" "$_teamtune_home/dist/external/$1.js" "${@:2}"; }

parse_adapter_args() {
  MODEL='' JUDGE='' RUN_ID='' OUTPUT_DIR='' LIMIT='' MODE=both
  while [[ $# -gt 0 ]]; do
    case $1 in
      --inference-only) MODE=inference ;;
      --eval-only) MODE="eval" ;;
      --model) MODEL=${2-} ;;
      --judge-model) JUDGE=${2-} ;;
      --run-id) RUN_ID=${2-} ;;
      --output-dir) OUTPUT_DIR=${2-} ;;
      --limit) LIMIT=${2-} ;;
      *) _teamtune_say "$0: unknown argument $1" && exit 2 ;;
    esac
    if [[ $1 == --*-only ]]; then shift; else shift 2 || { _teamtune_say "$0: $1 needs a value" && exit 2; }; fi
  done
  if [[ -z $MODEL || -z $JUDGE || -z $RUN_ID ]]; then
    _teamtune_say "$0: --model, --judge-model and --run-id each need a value"
    exit 2
  fi
}

run_stage() {
  if _teamtune_is_dry; then
    local IFS=' '
    printf '### CMD\n%s\n### END\n' "$*"
    return 0
  fi
  _teamtune_next_tick
  "$@"
}

run_task() {
  if _teamtune_is_dry; then
    printf '### %s\n%s\n### END\n' "$1" "$(cat -- "$2")"
  else
    run_stage python "$1" "$2"
  fi
}

# Runs a TypeScript or JavaScript file that can import teamtune/model-hub from any folder.
run_script() { _teamtune_node run-script "$@"; }

emit_artifact() {
  local kind=${1-} path=${2-}
  if [[ $path != *[![:space:]]* || $path == *[$'\r\n']* ]]; then
    _teamtune_say "emit_artifact $kind: the path is empty or has several lines. Did the stage write its file?"
    return 2
  fi
  if _teamtune_is_dry; then return 0; fi
  if [[ $kind != inference && $kind != eval ]]; then
    _teamtune_say "emit_artifact: the kind must be inference or eval, not $kind"
    return 2
  fi
  # The runner does not know where the adapter has gone with cd.
  if [[ $path != /* && -e $path ]]; then path=$PWD/${path#./}; fi
  printf 'CP_ARTIFACT %s %s\n' "$kind" "$path"
  if [[ -n ${OUTPUT_DIR:-} ]]; then
    mkdir -p -- "$OUTPUT_DIR"
    printf 'CP_ARTIFACT %s %s\n' "$kind" "$path" >>"$OUTPUT_DIR/.cp_artifacts"
  fi
}

newest_since() {
  local marker=${1-} newest='' path
  # To bash every file is newer than one that is missing.
  if [[ ! -e $marker ]]; then
    _teamtune_say "newest_since: there is no marker file $marker"
    return 0
  fi
  for path in "${@:2}"; do
    if [[ $path -nt ${newest:-$marker} ]]; then newest=$path; fi
  done
  printf '%s' "$newest"
}

# File times move in ticks, and a file written in its marker's tick would be no newer. So making a marker waits one out.
_teamtune_next_tick() {
  local before after
  before=$(command mktemp) && after=$(command mktemp) || return 0
  until [[ $after -nt $before ]]; do
    sleep 0.005
    echo >"$after"
  done
  rm -f -- "$before" "$after"
}
touch() { command touch "$@" && _teamtune_next_tick; }
mktemp() { command mktemp "$@" && _teamtune_next_tick; }

run_scratch_dir() {
  local folder=${TEAMTUNE_SCRATCH:-$REPO_ROOT/outputs/.scratch/$RUN_ID}/${1:-stage}
  mkdir -p -- "$folder"
  printf '%s\n' "$folder"
}

lookup_alias() { _teamtune_node shell-lookups alias "$REPO_ROOT" "${1-}" "${2-}"; }

# For code that calls providers by itself. Within a run OPENAI_API_KEY is set, and leads to the gateway.
export_provider_keys() {
  local name key
  while read -r name key; do
    if [[ -z ${!name:-} ]]; then export "$name=$key"; fi
  done < <(_teamtune_node shell-lookups keys "$REPO_ROOT")
}

add_pythonpath() { export PYTHONPATH=${PYTHONPATH:+$PYTHONPATH:}$1; }

# shellcheck source=shell/environments.sh
source "$_teamtune_home/shell/environments.sh"

if [[ -f $REPO_ROOT/registry/environments/.cluster_env.sh ]]; then
  # shellcheck source=/dev/null
  source "$REPO_ROOT/registry/environments/.cluster_env.sh"
fi
