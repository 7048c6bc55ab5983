# shellcheck shell=bash
# shellcheck disable=SC2154  # step.sh provides config and train_cmd
# What the steps of stage 6 share.

# begin_training DIR FLAG... --needs FILE...: as begin, given the task's own goals and inputs.
begin_training() {
  local learned
  readarray -t learned < <(python -m chainlab.steps.lib.training print-learning-keys)
  begin "$1" --settings "${learned[@]}" \
    --resumes "max_steps=${config[train.max_steps]:-inf}" \
    --revises "average_last=${config[train.average_last]}" \
    --makes best_model.pt --keeps '*.pt' --with tree 0.trans_mdl \
    --owns 'epoch-*' 'step-*' 'best*' {final,averaged}.pt config.yaml tensorboard 'log/train*' \
    model 'decode_*' 'scores_*' report.html \
    "${@:2}" ${config[train.init_from]:+"${config[train.init_from]}"}
}

# train DIR FLAG...: runs `chainlab train` as train.world_size jobs.
train() {
  local dir=$1 ranks=${config[train.world_size]:-1}
  python -m chainlab.steps.lib.training write-settings --target "$dir/config.yaml"
  announce watch "$dir"
  $train_cmd --max-jobs-run "$ranks" JOB=1:"$ranks" "$dir/log/train_job.JOB.log" \
    chainlab train --config "$dir/config.yaml" --set "train.world_size=$ranks" --job JOB \
    "${@:2}" "$dir"
  python -m chainlab.steps.lib.training summarise --directory "$dir"
}
