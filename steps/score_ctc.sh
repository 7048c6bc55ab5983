#!/usr/bin/env bash
# Scores what decode_ctc.sh found in DIR against DATA/text, into the files that score.sh writes.
# Beside wer and cer there is uer, which counts ctc.units; and each has a twin, as wer_greedy.
#
# usage: steps/score_ctc.sh DATA DIR DEV_DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
data=$1 dir=$2 dev=$3

tuning=()
[[ $dir == "$dev" ]] || tuning=("$dev/scoring_kaldi/best_point")
begin "$dir" --settings decode.metric --needs "$data/text" "$dir/found" "${tuning[@]}" \
  --makes wer hyp.txt --owns "${score_files[@]}"
call steps.score_ctc.score --data "$data" --kind "${config[ctc.units]}" \
  --decode-dir "$dir" --dev-dir "$dev" --metric "${config[decode.metric]}"
finish
