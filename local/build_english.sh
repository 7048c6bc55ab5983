#!/usr/bin/env bash
# Trains the starter model `english` in WORK_DIR, and writes its seed into the package.
# docs/english.md says what the three inputs were. Further arguments go to ./run.sh.
#
# usage: local/build_english.sh SPEECH_DIR TEXT_DIR NOISE_DIR WORK_DIR [ARGUMENT]...
set -euo pipefail

if (($# < 4)); then
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  [[ ${1:-} == --help ]]
  exit
fi

root=$(cd "$(dirname "$0")/.." && pwd)
"$root/run.sh" --recipe custom --corpus-dir "$1" --work-dir "$4" --config "$root/local/english.yaml" \
  --set "lm.text=$2" --set "augment.noise_dir=$3" "${@:5}"
"$root/.venv/bin/python" -m chainlab.bundling.seed "$4/exp/chain/model"
