# shellcheck shell=bash
# shellcheck disable=SC2154  # step.sh provides config, train_cmd and the lists of files
# What the steps of stage 6 share.

# begin_training DIR FLAG...: as begin, given the task's own goals and inputs.
begin_training() {
  local learned tuned=() last=(final.pt) code=() key
  for key in loss.extra train.optimiser; do
    [[ ${config[$key]} != *.py:* ]] || code+=("${config[$key]%:*}")
  done
  [[ ${config[train.average_last]} == 1 ]] || last+=(averaged.pt)
  readarray -t learned < <(call steps.lib.training.learning_keys)
  # An encoder counts by what it gives, not by where it lies. Tuned layers are not in the features.
  [[ ${config[encoder.tuned_layers]} == 0 ]] ||
    tuned=("encoder_digest=$(call steps.make_mfcc.encoder_digest)")
  begin "$1" --settings "${learned[@]}" "${tuned[@]}" --defaults "${tuned[@]}" \
    --resumes "max_steps=${config[train.max_steps]:-inf}" \
    --revises "average_last=${config[train.average_last]}" \
    --shared-if loss.backend train.{accumulate,device,lr_scaling,precision,sync_batch_norm,world_size} \
    --makes best_model.pt --restores "${last[@]}" --owns "${training_files[@]}" \
    --keeps '*.pt' --with tree 0.trans_mdl --carries "${results_of_training[@]}" \
    --needs ${config[train.init_from]:+"${config[train.init_from]}"} "${code[@]}" "${@:2}"
}

# train DIR FLAG...: runs `chainlab train` as train.world_size jobs.
train() {
  local dir=$1 ranks=${config[train.world_size]:-1}
  call steps.lib.settings.write_settings --target "$dir/config.yaml"
  announce watch "$dir"
  $train_cmd --max-jobs-run "$ranks" JOB=1:"$ranks" "$dir/log/train_job.JOB.log" \
    chainlab train --config "$dir/config.yaml" --set "train.world_size=$ranks" --job JOB \
    "${@:2}" "$dir"
  call steps.lib.training.summarise --directory "$dir"
}
