# shellcheck shell=bash
# shellcheck disable=SC2154  # step.sh provides config, config_flags and train_cmd
# What the steps of stage 6 share.

# begin_training DIR [--uses FILE...] --needs FILE...: as begin, given the task's own inputs.
begin_training() {
  local learned epochs=${config[train.epochs]}
  [[ ${config[task]} != enhance ]] || epochs=1 # its phases say how long it trains
  readarray -t learned < <(tool chainlab.steps.lib.training:print_learning_keys "${config_flags[@]}")
  begin "$1" --settings "${learned[@]}" \
    --resumes "epochs=$epochs" "max_steps=${config[train.max_steps]:-inf}" \
    --revises "average_last=${config[train.average_last]}" \
    --makes best_model.pt --keeps '*.pt' --with tree 0.trans_mdl \
    --owns 'epoch-*' 'step-*' 'best*' {final,averaged}.pt config.yaml tensorboard 'log/train*' \
    model 'decode_*' 'scores_*' report.html \
    "${@:2}" ${config[train.init_from]:+"${config[train.init_from]}"}
}

# train DIR FLAG...: runs `chainlab train` as train.world_size jobs.
train() {
  local dir=$1 ranks=${config[train.world_size]:-1}
  tool chainlab.steps.lib.settings:write "$dir/config.yaml" "${config_flags[@]}"
  announce watch "$dir"
  $train_cmd --max-jobs-run "$ranks" JOB=1:"$ranks" "$dir/log/train_job.JOB.log" \
    chainlab train --config "$dir/config.yaml" --set "train.world_size=$ranks" --job JOB \
    "${@:2}" "$dir"
  tool chainlab.steps.lib.training:report_training "$dir"
}
