#!/usr/bin/env bash
# Trains the network on EGS with CHAIN/den.fst, as train.world_size jobs. An unfinished run
# resumes, and a finished one goes on if train.epochs or train.max_steps has grown.
#
# usage: steps/train_chain.sh EGS CHAIN

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/training.sh
source "$lib/training.sh"
egs=$1 dir=$2 network_file=${config[model.network]%:*}
[[ $network_file == *.py ]] || network_file=
# Checkpoints name the file where it was. If it moves, this link leads to it.
[[ ! $network_file || ! -d $dir || ${CHAINLAB_DRY_RUN:-} ]] || ln -sfn "$network_file" "$dir/.network.py"

begin_training "$dir" --resumes "epochs=${config[train.epochs]}" \
  --uses "$egs"/{cegs,frames}.*.ark "${config[model.lda_matrix]}" "$network_file" \
  --needs "$egs/cegs.1.ark" "$dir/den.fst"
train "$dir" --egs "$egs" --den-fst "$dir/den.fst"
finish
