# shellcheck shell=bash disable=SC2086,SC2154  # recipe.sh provides the paths, which have no spaces
# Stages 1 to 8 of the enhancement task, which run.sh sources.

enhance=$training_dir

needless 1 "Lexicon and language model"

if stage 2 "Mixtures to score on"; then
  for set in dev test; do
    for kind in noisy reverberant; do
      step mix_data $set $kind $data/$set $data/${set}_$kind
    done
  done
fi

needless 3 "GMMs, lattices and i-vectors"
needless 4 "Chain tree and denominator FST"
needless 5 "Chain egs"

if stage 6 "Training"; then
  step train_enhancer $data/train $data/dev $enhance
fi

if stage 7 "SI-SDR and STOI after each phase"; then
  for set in {dev,test}_{noisy,reverberant}; do
    step score_enhancer $enhance $data/"${set%_*}" $data/$set "$enhance/scores_$set"
  done
fi

if stage 8 "Model bundle"; then
  step make_enhancer_bundle $enhance $enhance/model
  report $enhance
  for scores in "$enhance"/scores_test_*/quality; do
    [[ ${CHAINLAB_DRY_RUN:-} || ! -f $scores ]] || while read -r line; do
      announce line "$(basename "${scores%/*}" | cut -d_ -f2-) $line"
    done <"$scores"
  done
fi
