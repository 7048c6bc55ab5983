# shellcheck shell=bash
# Sourced first by every step. It reads the options, leaves the step's own arguments in "$@", and
# provides ${config[KEY]}, $nj and the job commands of cmd.sh. The step's opening comment is its
# help, and its usage line says how many arguments it takes.
set -euo pipefail
shopt -s inherit_errexit

lib=$(cd "${BASH_SOURCE[0]%/*}" && pwd)
step_name=${0##*/}

print_help() {
  sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
  cat <<'END'

options:
  --nj N           parallel jobs (default: this machine's cores)
  --cmd COMMAND    how to dispatch them (default: from cmd.sh)
  --config FILE    settings, over those in conf/resolved.yaml of the work directory
  --set KEY=VALUE  one setting
  --force          redo the step even if its result is current
  --trust-code     run the commands in tables such as wav.scp
  --dry-run        only say whether it would run
END
}

usage_error() {
  printf '%s: %s\n%s\n' "$0" "$1" "$(sed -n 's/^# usage/usage/p' "$0")" >&2
  exit 2
}

nj=${CHAINLAB_NJ:-$(nproc)} config_flags=() arguments=() typed=("$@")
while (($#)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1 in
    -h | --help) print_help && exit ;;
    --force) export CHAINLAB_FORCE=1 ;;
    --trust[-_]code) export CHAINLAB_TRUST_CODE=1 ;;
    --dry[-_]run) export CHAINLAB_DRY_RUN=/dev/null ;;
    --nj | --cmd | --config | --set)
      (($# > 1)) || usage_error "$1 needs a value"
      case $1 in
        --nj) nj=$2 ;;
        --cmd) export CHAINLAB_{,FEATURE_,GMM_,EGS_,TRAIN_,DECODE_}CMD="$2" ;;
        *) config_flags+=("$1" "$2") ;;
      esac
      shift
      ;;
    -*) usage_error "unknown option $1" ;;
    # These go into Kaldi's rspecifiers, which a shell reads again.
    *[^[:alnum:]_./+@-]*) usage_error "Kaldi cannot take the path '$1'; use a plain relative one" ;;
    *) arguments+=("${1%/}") ;;
  esac
  shift
done
set -- "${arguments[@]}"

read -ra parameters < <(sed -n 's/^# usage: [^ ]* //p' "$0")
most=${#parameters[@]}
least=$most
for parameter in "${parameters[@]}"; do [[ $parameter != \[* ]] || least=$((least - 1)); done
(($# >= least && $# <= most)) || usage_error "wrong number of arguments"
[[ $nj =~ ^[1-9][0-9]*$ ]] || usage_error "--nj must be a whole number of at least 1"

# Run by hand, a step trusts what its work directory does. One that does not say is older, and did.
if [[ ! ${CHAINLAB_STAGES:-} && -f .chainlab/run.json ]]; then
  grep -q '"trusts_code": false' .chainlab/run.json || export CHAINLAB_TRUST_CODE=1
fi

# shellcheck source=/dev/null
[[ ${CHAINLAB_ROOT:-} ]] || source "$lib/../../path.sh"
[[ -S /dev/fd/${CHAINLAB_CALL_SOCKET:-} ]] ||
  exec python -m chainlab.steps.lib.call_server "$BASH" "$0" "${typed[@]}"
cmd_file=$CHAINLAB_ROOT/cmd.sh
[[ ! -f cmd.sh ]] || cmd_file=./cmd.sh
# shellcheck source=cmd.sh
source "$cmd_file"
# A Kaldi user's own cmd.sh defines only some of these.
: "${cmd:=${train_cmd:-chainlab dispatch}}"
: "${feature_cmd:=$cmd}" "${gmm_cmd:=$cmd}" "${egs_cmd:=$cmd}"
: "${train_cmd:=$cmd}" "${decode_cmd:=$cmd}"

# shellcheck source=steps/lib/file_names.sh
source "$lib/file_names.sh"
# shellcheck source=steps/lib/common.sh
source "$lib/common.sh"
load_config "${config_flags[@]}"

# begin DIR [--settings KEY...] [FLAG VALUE...]...: ends the step here if DIR is current, and
# otherwise makes way for it. A KEY may be a section. chainlab/recipe/step.py has the flags.
begin() {
  local flag='' word key keys status=0
  declaration=("${step_name%.sh}")
  for word; do
    [[ $word != --* ]] || flag=$word
    if [[ $flag =~ ^--(settings|shared-if)$ && $word != "$flag" && $word != *=* ]]; then
      keys=("$word")
      [[ -v config[$word] ]] || keys=("${!config[@]}")
      for key in "${keys[@]}"; do
        [[ $key. != "$word".* ]] || declaration+=("$key=${config[$key]}")
      done
    else
      declaration+=("$word")
    fi
  done
  CHAINLAB_STEP_PID=$$ call recipe.tracking.track begin "${declaration[@]}" || status=$?
  case $status in
    0) announce progress 0 0 "$1" ;;
    3) exit 0 ;;
    *) exit "$status" ;;
  esac
  trap '(($? == 0)) || call recipe.tracking.track check-disk "${declaration[@]}" || true' EXIT
}

# finish: the last line of a step. Only now does its result count.
finish() {
  call recipe.tracking.track finish "${declaration[@]}"
}

# is_as_written DIR STEP FILE...: true if STEP wrote these files in DIR, and nobody has changed them.
is_as_written() {
  [[ $(call recipe.clearing.is_as_written --directory "$1" --step "$2" --names "${@:3}") == True ]]
}

# logged LOG COMMAND...: runs a command or function here, with its chatter in LOG.
logged() {
  local log=$1 status
  shift
  mkdir -p "$(dirname "$log")"
  echo "# $*" >"$log"
  # Tested with `||`, a function would carry on past its first failure.
  set +e
  (
    set -e
    "$@"
  ) 2>>"$log"
  status=$?
  set -e
  if ((status)); then
    echo "$1 failed. The end of $log:" >&2
    tail -n 12 "$log" >&2
    exit "$status"
  fi
}

# read_number FILE: the file may be a stranger's, and its number goes into commands.
read_number() {
  [[ $(<"$1") =~ ^[[:space:]]*([0-9]+)[[:space:]]*$ ]] || { echo "$1 must hold one whole number" >&2 && exit 1; }
  echo "${BASH_REMATCH[1]}"
}

# copy_data SOURCE DATA: copies a data directory's tables, less its features.
copy_data() {
  local name
  for name in wav.scp text utt2spk segments utt2dur utt2uniq; do
    [[ ! -f $1/$name ]] || cp "$1/$name" "$2"
  done
}

# split_data DATA TARGET [LANG [LIMIT]]: divides DATA among the jobs, lowering $nj if it must.
split_data() {
  nj=$(call data.splitting.split --data "$1" --target "$2" --jobs "$nj" --lang "${3:-}" --limit "${4:-}")
}

# decoding_checkpoint CHAIN: the checkpoint that decode.checkpoint chooses.
decoding_checkpoint() {
  local -A names=([best]=best_model.pt [last]=final.pt [averaged]=averaged.pt)
  echo "$1/${names[${config[decode.checkpoint]}]}"
}
