#!/usr/bin/env bash
# Trains the starter model `english` in WORK_DIR, and writes its archive into the package.
# docs/english.md says what INPUT_DIR holds. Further arguments go to ./run.sh.
#
# usage: local/build_english.sh INPUT_DIR WORK_DIR [ARGUMENT]...
set -euo pipefail

if (($# < 2)); then
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  [[ ${1:-} == --help ]]
  exit
fi

root=$(cd "$(dirname "$0")/.." && pwd) inputs=$(realpath "$1") work=$(realpath -m "$2")
made=$work/input
# shellcheck source=path.sh
source "$root/path.sh"

if [[ ! -d $made ]]; then
  python "$root/local/english_data.py" "$inputs"/{librispeech,common-voice,noise} "$made.partial"
  mv "$made.partial" "$made"
fi
"$root/run.sh" --recipe custom --corpus-dir "$made/speech" --work-dir "$work" \
  --config "$root/local/english.yaml" --set "corpus.extra_dirs=[$made/copies]" \
  --set "augment.noise_dir=$made/noise" --set "lm.mixed_arpa=$inputs/general.arpa.gz" \
  --set "lm.text=[$inputs/books, $inputs/conversation, $inputs/prose]" "${@:3}"
python -m chainlab.bundling.starter_archive "$work/exp/chain/model" "$root/local/english_licences.txt"
python "$root/local/english_second_pass.py" "$inputs"/{librispeech,common-voice}
