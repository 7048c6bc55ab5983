# shellcheck shell=bash
# What run.sh and the steps both use.

# call MODULE.FUNCTION [--PARAMETER VALUE...]...: runs that function of the package, as
# chainlab/steps/lib/calling.py describes. A job does so by `python -m chainlab.steps`.
call() {
  "$CHAINLAB_PYTHON" -I -S -X utf8 "$CHAINLAB_CALL_CLIENT" "$@"
}

# load_config [--config FILE | --set KEY=VALUE]...: fills ${config[KEY]}. Lists are joined by spaces.
# shellcheck disable=SC2034  # for the scripts that source this
declare -A config=()
# shellcheck disable=SC2120  # run.sh has no flags to add
load_config() {
  (($# == 0)) || printf -v CHAINLAB_STEP_FLAGS '%s\037' "$@"
  export CHAINLAB_STEP_FLAGS CHAINLAB_SHELL_CONFIG
  if (($#)) || [[ ! ${CHAINLAB_SHELL_CONFIG:-} ]]; then
    CHAINLAB_SHELL_CONFIG=$(call steps.lib.settings.as_shell_array) || exit
  fi
  eval "$CHAINLAB_SHELL_CONFIG"
}

# announce EVENT ARGUMENT...: tells the screen of `chainlab run`, if there is one.
announce() {
  [[ ! ${CHAINLAB_STAGES:-} ]] || printf '\036%s\n' "$*"
}
