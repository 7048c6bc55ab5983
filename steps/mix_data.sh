#!/usr/bin/env bash
# Makes DATA: SOURCE's speech with the noises of SET, which is train, dev or test. If KIND is
# reverberant and not noisy, the speech is in one of that set's rooms as well. DATA/noises
# lists the set's noises.
#
# usage: steps/mix_data.sh SET KIND SOURCE DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
set=$1 kind=$2 source=$3 data=$4
[[ $set =~ ^(train|dev|test)$ && $kind =~ ^(noisy|reverberant)$ ]] || usage_error "unknown SET or KIND"

begin "$data" --settings augment.{min_snr,max_snr,room_dir} enhance.{simulated_rooms,hold_out} \
  features.sample_rate --lists-audio "$source/wav.scp" \
  --needs "$source/text" --uses "$source/segments" "${config[augment.noise_dir]}" \
  "${config[augment.room_dir]}" --makes wav.scp text \
  --owns "${data_files[@]}" noises 'audio/#.wav'
call steps.mix_data.mix --part "$set" --kind "$kind" --source "$source" \
  --target "$data"
finish
