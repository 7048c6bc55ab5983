# shellcheck shell=bash disable=SC2086,SC2154  # recipe.sh provides the paths, which have no spaces
# Stages 1 to 8 of the CTC task, which run.sh sources.

ctc=$training_dir make_features=(make_spectra) frames=spectra
[[ ! ${config[model.encoder]} ]] || make_features=(make_mfcc hires) frames=hires

if stage 1 "Units and language model"; then
  step prepare_units $data/train $data/units $corpus
fi

if stage 2 "Features"; then
  step perturb_data $data/train $data/train_sp
  step augment_data $data/train_sp $data/train_aug
  step "${make_features[@]}" $data/train_aug $data/train_sp_$frames
  for set in dev test; do
    step "${make_features[@]}" $data/$set $data/${set}_$frames
  done
fi

needless 3 "GMMs, lattices and i-vectors"
needless 4 "Chain tree and denominator FST"
needless 5 "Chain egs"

if stage 6 "Training"; then
  step train_ctc $data/train_sp_$frames $data/dev_$frames $ctc
fi

network=$ctc features=$data flags=()
use_tuned_if_better() {
  if [[ $may_tune ]] && tuning_pays $ctc/frozen/decode_dev; then
    network=$tuned features=$tuned flags=("${with_tuned[@]}")
  fi
}

try_tuning() {
  step decode_ctc $ctc $data/units $data/dev_$frames $ctc/frozen/decode_dev
  step score_ctc $data/dev $ctc/frozen/decode_dev $ctc/frozen/decode_dev
  tuning_is_called_for $ctc/frozen/decode_dev || return 0
  step tune_encoder $data/train_sp_$frames $ctc $tuned
  for set in dev test; do
    step make_mfcc hires $data/$set $tuned/${set}_$frames "${with_tuned[@]}"
  done
  step decode_ctc $tuned $data/units $tuned/dev_$frames $tuned/decode_dev "${with_tuned[@]}"
  step score_ctc $data/dev $tuned/decode_dev $tuned/decode_dev
}

if stage 7 "Decoding"; then
  [[ ! $may_tune ]] || try_tuning
  use_tuned_if_better
  for set in dev test; do
    step decode_ctc $network $data/units $features/${set}_$frames $ctc/decode_$set "${flags[@]}"
  done
fi

if stage 8 "Scoring and model bundle"; then
  use_tuned_if_better >/dev/null
  for set in dev test; do
    step score_ctc $data/$set $ctc/decode_$set $ctc/decode_dev
  done
  step make_ctc_bundle $data/units $network $ctc/decode_dev $ctc/model $corpus \
    $features/dev_$frames "${flags[@]}"
  report $ctc
  remark $data/units
  result dev $ctc/decode_dev
  result test $ctc/decode_test
fi
