# shellcheck shell=bash disable=SC2154
# The part of the adapters' library that finds and enters Python environments.

_teamtune_env_parent() {
  local location=$REPO_ROOT/registry/environments/.location
  if [[ -n ${CREATIVITYPRISM_ENV_PREFIX:-} ]]; then
    printf '%s\n' "$CREATIVITYPRISM_ENV_PREFIX"
  elif [[ -s $location ]]; then
    head -n 1 "$location" | tr -d '\r'
  else
    printf '%s\n' "$REPO_ROOT/registry/environments"
  fi
}

_teamtune_conda() { command -v "${CONDA_EXE:-conda}"; }

# Prints the folder of an environment, or nothing.
_teamtune_env_folder() {
  local name=creativityprism-$1 folder conda
  folder=$(_teamtune_env_parent)/$name
  if [[ -f $folder/pyvenv.cfg && -x $folder/bin/python || -d $folder/conda-meta ]]; then
    (cd -- "$folder" && pwd)
  elif conda=$(_teamtune_conda); then
    for folder in "$("$conda" info --base)/envs/$name" "${HOME:-}/.conda/envs/$name"; do
      if [[ -d $folder/conda-meta ]]; then printf '%s\n' "$folder" && break; fi
    done
  fi
}

_teamtune_enter() {
  local folder=$1 saved=$REPO_ROOT/registry/environments/.hf_home
  export PATH=$folder/bin:$PATH
  unset PYTHONHOME
  if [[ ! -d $folder/conda-meta ]]; then
    export VIRTUAL_ENV=$folder
    return 0
  fi
  export CONDA_PREFIX=$folder CONDA_DEFAULT_ENV=${folder##*/}
  # On a cluster these would fill the quota of the home folder.
  export TRITON_CACHE_DIR=${TRITON_CACHE_DIR:-$folder/.cache/triton} TORCH_HOME=${TORCH_HOME:-$folder/.cache/torch}
  HF_HOME=${HF_HOME:-${CREATIVITYPRISM_HF_HOME:-}}
  if [[ -z $HF_HOME && -s $saved ]]; then HF_HOME=$(head -n 1 "$saved" | tr -d '\r'); fi
  export HF_HOME=${HF_HOME:-$folder/.cache/huggingface}
}

activate_env() {
  local name=$1 folder
  if _teamtune_is_dry; then
    export CREATIVITYPRISM_ACTIVE_ENV=$name
    return 0
  fi
  name=${CREATIVITYPRISM_FORCE_ENV:-$name}
  export CREATIVITYPRISM_ACTIVE_ENV=$name
  if [[ :${PYTHONPATH:-}: != *":$_teamtune_home/python/lib:"* ]]; then add_pythonpath "$_teamtune_home/python/lib"; fi
  folder=$(_teamtune_env_folder "$name")
  if [[ -n $folder ]]; then
    _teamtune_enter "$folder"
  elif [[ $name == modern ]]; then
    # Every adapter asks for this one, so the machine's own Python stands in. Some have only python3.
    export PATH=$PATH:$_teamtune_home/shell/bin
  else
    _teamtune_say "There is no environment $(_teamtune_env_parent)/creativityprism-$name."
    if _teamtune_conda >/dev/null; then exit 4; else exit 3; fi
  fi
}

# For a parser, which must also run on a machine that has only the task's output.
_teamtune_python() {
  local folder
  folder=$(_teamtune_env_folder "${CREATIVITYPRISM_FORCE_ENV:-$1}")
  if [[ -n $folder ]]; then _teamtune_enter "$folder"; fi
  exec python3 "${@:2}"
}
