# shellcheck shell=bash
# What run.sh and the steps both use.

# load_config [--config FILE | --set KEY=VALUE]...: fills ${config[KEY]}. Lists are joined by spaces.
# shellcheck disable=SC2034  # for the scripts that source this
declare -A config=()
# shellcheck disable=SC2120  # run.sh has no flags to add
load_config() {
  if (($#)) || [[ ! ${CHAINLAB_SHELL_CONFIG:-} ]]; then
    CHAINLAB_SHELL_CONFIG=$(python -m chainlab.steps.lib.settings "$@") || exit
  fi
  eval "$CHAINLAB_SHELL_CONFIG"
}

# announce EVENT ARGUMENT...: tells the screen of `chainlab run`, if there is one.
announce() {
  [[ ! ${CHAINLAB_STAGES:-} ]] || printf '\036%s\n' "$*"
}
