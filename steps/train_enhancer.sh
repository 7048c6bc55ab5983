#!/usr/bin/env bash
# Trains an enhancer on DATA's speech, validating on DEV's. An unfinished run resumes.
#
# usage: steps/train_enhancer.sh DATA DEV DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/training.sh
source "$lib/training.sh"
data=$1 dev=$2 dir=$3

begin_training "$dir" --uses {"$data","$dev"}/segments "${config[augment.noise_dir]}" \
  "${config[augment.room_dir]}" --reads-audio {"$data","$dev"}/wav.scp
train "$dir" --data "$data" --dev "$dev"
finish
