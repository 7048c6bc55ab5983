#!/usr/bin/env bash
# Checks the audio and transcripts of the data directory SOURCE, and writes a copy, DATA, in which
# all audio reaches Kaldi as 16-bit mono at features.sample_rate.
#
# usage: steps/validate_data.sh SOURCE DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
source=$1 data=$2

begin "$data" --settings features.sample_rate \
  --needs "$source"/{wav.scp,text} --uses "$source"/{utt2spk,segments} --makes wav.scp text \
  --owns "${data_files[@]}"
call data.validation.validate --source "$source" --target "$data" \
  --sample-rate "${config[features.sample_rate]}" --jobs "$nj"
finish
