#!/usr/bin/env bash
# Writes DIR/quality: the SI-SDR and STOI of MIXED against CLEAN, as it is and after each phase of
# the training in ENHANCE.
#
# usage: steps/score_enhancer.sh ENHANCE CLEAN MIXED DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
enhance=$1 clean=$2 mixed=$3 dir=$4

# Audio counts by its size, which other noise does not change; the record of its mixing does.
begin "$dir" --needs "$enhance/final.pt" {"$clean","$mixed"}/wav.scp \
  --uses "$clean/segments" "$mixed/.mix_data.json" --makes quality --owns "$logs"
$decode_cmd "$dir/log/score.log" python -m chainlab.steps steps.score_enhancer.score \
  --directory "$enhance" --clean "$clean" --mixed "$mixed" --target "$dir/quality"
finish
