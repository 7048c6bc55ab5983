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
scoring=$dir/scoring_kaldi

if [[ $bundle ]]; then
  begin "$dir" --settings decode.metric --needs "$data"/{text,feats.scp} "$bundle/bundle.json" \
    --makes wer hyp.txt first_pass_wer scoring_kaldi/best_wer --owns "${score_files[@]}"
  $decode_cmd "$scoring/log/recognise.log" python -m chainlab.steps steps.score.score_bundle --data "$data" \
    --bundle "$bundle" --decode-dir "$dir" --metric "${config[decode.metric]}"
  finish
  exit
fi

tuning=()
[[ $dir == "$dev" ]] || tuning=("$dev/scoring_kaldi/best_point")
begin "$dir" --settings decode.metric \
  --needs "$data/text" "$graph/words.txt" "$dir/lat.1.gz" "${tuning[@]}" \
  --uses "$dir"/lat.*.gz --makes wer hyp.txt scoring_kaldi/best_wer \
  --owns "${score_files[@]}"

best_paths=()
for penalty in 0.0 0.5 1.0; do
  mkdir -p "$scoring/penalty_$penalty"
  best_paths+=(
    lattice-scale --inv-acoustic-scale=JOB "ark:gunzip -c $dir/lat.*.gz |" ark:- \|
    lattice-add-penalty --word-ins-penalty="$penalty" ark:- ark:- \|
    lattice-best-path ark:- "ark,t:$scoring/penalty_$penalty/JOB.int" \&\&
  )
done
$decode_cmd JOB=7:17 "$scoring/log/best_path.JOB.log" "${best_paths[@]}" true
call steps.score.score --data "$data" --graph "$graph" --decode-dir "$dir" \
  --dev-dir "$dev" --metric "${config[decode.metric]}"
finish
