#!/usr/bin/env bash
# Trains the network on EGS with CHAIN/den.fst, as train.world_size jobs. An unfinished run
# resumes, and a finished one goes on if train.epochs or train.max_steps has grown.
#
# usage: steps/train_chain.sh EGS CHAIN

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
egs=$1 dir=$2 ranks=${config[train.world_size]:-1}

readarray -t learned < <(tool chainlab.recipe.networks:print_learning_keys)
network_file=${config[model.network]%:*}
[[ $network_file == *.py ]] || network_file=

begin "$dir" --settings "${learned[@]}" \
  --resumes "epochs=${config[train.epochs]}" "max_steps=${config[train.max_steps]:-inf}" \
  --revises "average_last=${config[train.average_last]}" \
  --needs "$egs/cegs.1.ark" "$dir/den.fst" ${config[train.init_from]:+"${config[train.init_from]}"} \
  --uses "$egs"/cegs.*.ark "${config[model.lda_matrix]}" "$network_file" \
  --makes best_model.pt --keeps '*.pt' --with tree 0.trans_mdl \
  --owns 'epoch-*' 'step-*' 'best*' {final,averaged}.pt config.yaml tensorboard 'log/train*' \
  model 'decode_*' report.html

tool chainlab.recipe.settings:write "$dir/config.yaml" "${config_flags[@]}"
announce watch "$dir"
$train_cmd --max-jobs-run "$ranks" JOB=1:"$ranks" "$dir/log/train_job.JOB.log" \
  chainlab train --config "$dir/config.yaml" --set "train.world_size=$ranks" --task JOB \
  --egs "$egs" --den-fst "$dir/den.fst" "$dir"
tool chainlab.recipe.networks:report_training "$dir"
finish
