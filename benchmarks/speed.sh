#!/usr/bin/env bash
# Makes the speed figures of docs/performance.md, one after another, on this machine. Keep it quiet.
#
# usage: benchmarks/speed.sh DATA OUTPUT [PART]...
#   DATA    holds the corpora librispeech, hour, common-voice, town-hall and an4, and the folders
#           books and noise
#   OUTPUT  gets a log for each part, and the model of the hour
#   PART    by default, all but the last two, which take hours:
#           training vosk whisper mfa commands time-to-wer scaling
#
# `whisper` needs ctranslate2 here, and in WHISPER_PYTHON the Python of an environment with only
# faster-whisper. `commands` needs espeak-ng and the extra `serve`. `mfa` needs mfa
# and Festival on PATH.
set -euo pipefail

if [[ $# -lt 2 ]]; then
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
  exit 2
fi
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$2"
data=$(realpath "$1") output=$(realpath "$2")
shift 2
(($#)) || set -- training vosk whisper mfa commands

# shellcheck source=path.sh
source "$here/../path.sh"
unset OPENBLAS_CORETYPE # Kaldi's BLAS must be free to choose its kernels
export OMP_NUM_THREADS=1

bench() { python "$here/$1.py" "${@:2}"; }

run_hour() {
  "$here/../run.sh" --recipe custom --corpus-dir "$data/hour" --set lm.text="$data/books" \
    --nj 1 --work-dir "$output/$1" "${@:2}"
}

measure() {
  case $1 in
    training)
      "$here/../local/build_kaldi_pybind.sh"
      bench loss --workload large --sequences 16 24 33 48 64 128 --threads 2 --rounds 3
      bench training --rounds 1
      bench training --rounds 1 --precision auto
      bench egs_loading --minibatches 60
      ;;
    vosk)
      run_hour hour
      bench recogniser "$output/hour" speed --every 4 --beams 10,2,3000 13,6,7000
      ;;
    whisper)
      bench whisper english "$WHISPER_PYTHON" --noise "$data/noise" \
        --corpora "$data"/{common-voice,town-hall,librispeech}
      ;;
    mfa)
      run_hour hour
      bench mfa "$data/hour" "$output/mfa" "$output/hour/exp/chain/model" english --nj 1
      ;;
    commands)
      run_hour hour
      "$here/../run.sh" --recipe an4 --corpus-dir "$data/an4" --work-dir "$output/an4" --stop-stage 0
      bench voice_commands english "$output/an4/data" test words
      bench voice_commands english "$data/librispeech" test size numbers captions
      bench voice_commands "$output/hour/exp/chain/model" "$data/librispeech" test server
      ;;
    time-to-wer)
      run_hour hour
      run_hour kaldi --stop-stage 5 --config "$here/kaldi_egs.yaml"
      bench time_to_wer "$output"/{hour,curves} --kaldi-work-dir "$output/kaldi" \
        --passes 1 2 3 --kaldi-passes 2 3 5
      ;;
    scaling) bench scaling --hours 10 100 --steps 50 ;;
    *)
      echo "$1 is no part; run $0 with no arguments for a list" >&2
      exit 2
      ;;
  esac
}

for part; do
  measure "$part" | tee "$output/$part.log"
done
