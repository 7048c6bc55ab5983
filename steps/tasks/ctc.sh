# shellcheck shell=bash disable=SC2086,SC2154  # recipe.sh provides the paths, which have no spaces
# Stages 1 to 8 of the CTC task, which run.sh sources.

ctc=$training_dir

if stage 1 "Units and language model"; then
  step prepare_units $data/train $data/units
fi

if stage 2 "Features"; then
  step perturb_data $data/train $data/train_sp
  step augment_data $data/train_sp $data/train_aug
  step make_spectra $data/train_aug $data/train_sp_spectra
  for set in dev test; do
    step make_spectra $data/$set $data/${set}_spectra
  done
fi

needless 3 "GMMs, lattices and i-vectors"
needless 4 "Chain tree and denominator FST"
needless 5 "Chain egs"

if stage 6 "Training"; then
  step train_ctc $data/train_sp_spectra $data/dev_spectra $ctc
fi

if stage 7 "Decoding"; then
  for set in dev test; do
    step decode_ctc $ctc $data/units $data/${set}_spectra $ctc/decode_$set
  done
fi

if stage 8 "Scoring and model bundle"; then
  for set in dev test; do
    step score_ctc $data/$set $ctc/decode_$set $ctc/decode_dev
  done
  step make_ctc_bundle $data/units $ctc $ctc/decode_dev $ctc/model
  report $ctc
  result dev $ctc/decode_dev
  result test $ctc/decode_test
fi
