#!/usr/bin/env bash
# Makes DATA: SOURCE with a share of its recordings reverberated, a share mixed with noise, and a
# share cut to a telephone's band. Ids and lengths stay, so that alignments of the clean audio
# still hold.
#
# usage: steps/augment_data.sh SOURCE DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
source=$1 data=$2 noises=${config[augment.noise_dir]} rooms=${config[augment.room_dir]}

begin "$data" --settings augment --lists-audio "$source/wav.scp" \
  --needs "$source/text" ${noises:+"$noises"} \
  ${rooms:+"$rooms"} --uses "$source"/{utt2spk,segments} --makes wav.scp text utt2spk \
  --owns "${data_files[@]}"
call steps.augment_data.augment --source "$source" --target "$data"
finish
