# shellcheck shell=bash
# Sourced by run.sh. Started by hand, run.sh sets up and hands over to `chainlab run`, which reads
# the flags, locks the work directory, draws the screen, and runs run.sh again from there.
set -euo pipefail

if [[ ! ${CHAINLAB_STAGES:-} ]]; then
  root=$(dirname "${BASH_SOURCE[0]}")/../..
  "$root/local/setup.sh"
  CHAINLAB_COMMAND=$0 exec "$root/.venv/bin/python" -m chainlab run "$@"
fi

# shellcheck source=steps/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
unset CHAINLAB_SHELL_CONFIG CHAINLAB_STEP_FLAGS # those of a step that started this run
load_config

# shellcheck disable=SC2034  # for run.sh
{
  home=${CHAINLAB_EXPERIMENT:+exp/$CHAINLAB_EXPERIMENT/}
  data=${home}data exp=${home}exp training_dir=exp/${CHAINLAB_EXPERIMENT:-${config[task]}}
}

# stage N TITLE: true if stage N is to run. A named experiment also goes through the stages before
# its first, in which steps only take results from other experiments.
stage() {
  export CHAINLAB_EARLIER_STAGE=
  if [[ $CHAINLAB_EXPERIMENT ]] && (($1 < ${CHAINLAB_STAGES%% *})); then
    CHAINLAB_EARLIER_STAGE=1
  elif [[ " $CHAINLAB_STAGES " != *" $1 "* ]]; then
    return 1
  fi
  announce stage "$@"
}

# needless N TITLE: a stage that this task has no use for.
needless() {
  if stage "$@"; then echo "${config[task]} does not need this stage"; fi
}

step() {
  "$CHAINLAB_ROOT/steps/$1.sh" "${@:2}"
}

# meanwhile NAME ARGUMENT...: starts that step. If it has work to do, the recipe goes on beside it,
# until `catch_up`.
meanwhile() {
  if ((CHAINLAB_NJ == 1)) || [[ ${CHAINLAB_DRY_RUN:-} ]]; then
    step "$@"
    return
  fi
  exec {later_output}< <(step "$@" 2>&1 && echo "$succeeded")
  relay $'\036progress' # which its `begin` says, once it may start
  # If the recipe fails, the driver must not have to wait for it. The process group is the run's own.
  [[ ! $later_output ]] || trap 'trap "" TERM && kill 0' EXIT
}

# catch_up N TITLE: waits for that step, and shows what it says as a part of stage N.
catch_up() {
  [[ $later_output ]] || return 0
  announce stage "$@"
  relay "$succeeded"
  trap - EXIT
}

# relay START: prints that step's lines up to one with this start. It fails if the step does.
relay() {
  local line
  while IFS= read -r -u "$later_output" line; do
    [[ $line != "$succeeded" ]] || { later_output= && return; }
    printf '%s\n' "$line"
    [[ $line != "$1"* ]] || return 0
  done
  return 1
}
succeeded=$'\036succeeded' later_output=

# report DIR: writes DIR/report.html, if any experiment has a newer result. A user's own file of
# that name is kept, and must not cost the run its results.
report() {
  [[ ! ${CHAINLAB_DRY_RUN:-} ]] || return 0
  [[ ! -f $1/report.html || $(find exp/ -name '.*.json' -newer "$1/report.html" -print -quit) ]] || return 0
  chainlab report "$1" >/dev/null ||
    echo "warning: no report was written; 'chainlab report $1 --output FILE' writes one elsewhere"
}

# remark LM_DIR: says what a reader of the results should know about that LM.
remark() {
  [[ ${CHAINLAB_DRY_RUN:-} ]] ||
    call steps.prepare_grammar.remark --data "$data" --lm-dir "$1"
}

# result SET DECODE_DIR: shows a set's error rates at the end of the run.
result() {
  [[ ${CHAINLAB_DRY_RUN:-} ]] || announce result "$1" "$2" "${config[decode.metric]}"
}
