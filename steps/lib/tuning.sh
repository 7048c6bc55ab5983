# shellcheck shell=bash disable=SC2034,SC2086,SC2154  # recipe.sh provides the paths, which have no spaces
# How a recipe tries a fine-tuned encoder. The steps that use it take "${with_tuned[@]}".

tuned=$training_dir/tuned
with_tuned=(--set "model.encoder=$tuned/encoder" --set decode.checkpoint=last --set decode.second_pass=false)
may_tune=
[[ ! ${config[model.encoder]} || ${config[encoder.tuning]} == false ]] || may_tune=1

# tuning_is_called_for DEV_DIR: by the settings, and the frozen encoder's errors there.
tuning_is_called_for() {
  [[ $may_tune && -f $1/wer ]] &&
    [[ $(call steps.tune_encoder.is_called_for --dev-dir "$1" --tuned $tuned) == True ]]
}

# tuning_pays DEV_DIR: whether the tuned encoder makes fewer errors on dev than are there.
tuning_pays() {
  local verdict
  [[ -f $tuned/decode_dev/wer ]] || return 1
  verdict=$(call steps.tune_encoder.verdict --frozen "$1" --tuned $tuned/decode_dev) || exit
  [[ ${CHAINLAB_DRY_RUN:-} ]] || echo "$verdict"
  [[ $verdict == *kept ]]
}
