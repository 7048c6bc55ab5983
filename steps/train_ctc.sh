#!/usr/bin/env bash
# Trains a CTC network on DATA, validating on DEV. It resumes and goes on as train_chain.sh does.
#
# usage: steps/train_ctc.sh DATA DEV DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/training.sh
source "$lib/training.sh"
data=$1 dev=$2 dir=$3

begin_training "$dir" --resumes "epochs=${config[train.epochs]}" \
  --needs {"$data","$dev"}/{feats.scp,text}
train "$dir" --data "$data" --dev "$dev"
finish
