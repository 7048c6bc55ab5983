#!/usr/bin/env bash
# Makes DATA: a copy of SOURCE at each of features.speeds, with each recording at a random volume.
# With augment.noise_alone_share, it also has utterances of noise, with no words.
#
# usage: steps/perturb_data.sh SOURCE DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
source=$1 data=$2
noises=
[[ ${config[augment.noise_alone_share]} == 0.0 ]] || noises=${config[augment.noise_dir]}

begin "$data" --settings features.{sample_rate,speeds,min_volume,max_volume} \
  augment.noise_alone_share --lists-audio "$source/wav.scp" \
  --needs "$source/text" ${noises:+"$noises"} --uses "$source"/{utt2spk,segments} \
  --makes wav.scp text utt2spk --owns "${data_files[@]}"
call data.perturbation.perturb --source "$source" --target "$data"
finish
