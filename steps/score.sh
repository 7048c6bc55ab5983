#!/usr/bin/env bash
# Scores the lattices in DIR against DATA/text, over LM weights 7 to 17 and insertion penalties 0,
# 0.5 and 1. hyp.txt, wer and cer are at the point that is best by decode.metric in DEV_DIR, which
# is scored first and may be DIR itself. scoring_kaldi/best_wer and best_cer are the best on this
# set; wer_details and cer_details there go by speaker and by utterance.
#
# With BUNDLE, there need be no lattices: it recognises the features in DATA as it does for users,
# with any second pass. first_pass_wer is then the error rate without that.
#
# usage: steps/score.sh DATA GRAPH DIR DEV_DIR [BUNDLE]

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
data=$1 graph=$2 dir=$3 dev=$4 bundle=${5:-}
scoring=$dir/scoring_kaldi split=$dir/scoring_kaldi/split

if [[ $bundle ]]; then
  begin "$dir" --settings decode.metric --needs "$data"/{text,feats.scp} "$bundle/bundle.json" \
    --makes wer hyp.txt first_pass_wer scoring_kaldi/best_wer --owns "${score_files[@]}"
  split_data "$data" "$split"
  $decode_cmd JOB=1:"$nj" "$scoring/log/recognise.JOB.log" \
    python -m chainlab.steps steps.score.recognise --data "$split/JOB" --bundle "$bundle" \
    --target "$split/JOB.json"
  call steps.score.score_passes --data "$data" --bundle "$bundle" --found "$split"/*.json \
    --decode-dir "$dir" --metric "${config[decode.metric]}"
else
  lattices=("$dir"/lat.*.gz) tuning=()
  [[ $dir == "$dev" ]] || tuning=("$dev/scoring_kaldi/best_point")
  begin "$dir" --settings decode.metric \
    --needs "$data/text" "$graph/words.txt" "$dir/lat.1.gz" "${tuning[@]}" \
    --uses "${lattices[@]}" --makes wer hyp.txt scoring_kaldi/best_wer --owns "${score_files[@]}"
  mkdir -p "$split"
  for ((nj = 1; ; nj++)); do [[ -f $dir/lat.$((nj + 1)).gz ]] || break; done
  $decode_cmd JOB=1:"$nj" "$scoring/log/best_paths.JOB.log" \
    python -m chainlab.steps steps.score.find_best_paths --lattices "$dir/lat.JOB.gz" \
    --target "$split/JOB.json"
  call steps.score.score_paths --data "$data" --graph "$graph" --found "$split"/*.json \
    --decode-dir "$dir" --dev-dir "$dev" --metric "${config[decode.metric]}"
fi
rm -r "$split"
finish
