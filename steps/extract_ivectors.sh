#!/usr/bin/env bash
# Writes DATA/ivector_online.scp: for every tenth frame, the i-vector of the speaker's speech so
# far. With UTTERANCES, a speaker starts afresh after that many, which gives training more kinds.
#
# usage: steps/extract_ivectors.sh DATA EXTRACTOR [UTTERANCES]

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
data=$1 extractor=$2 utterances=${3:-} dir=$1/ivectors

begin "$data" --settings "utterances=$utterances" --needs "$data/feats.scp" \
  "$extractor"/final.{ie,dubm,mat} --makes ivector_online.scp \
  --owns ivector_period ivectors/{ivector_extractor.conf,ivectors.#.{ark,scp},split,"$logs"}

split_data "$data" "$dir/split"
[[ ! $utterances ]] || call data.splitting.divide_speakers \
  --utterances "$utterances" --splits "$dir"/split/*
call features.ivectors.extractor_options --extractor "$extractor" \
  >"$dir/ivector_extractor.conf"
sed -n 's/^--ivector-period=//p' "$dir/ivector_extractor.conf" >"$data/ivector_period"

$feature_cmd JOB=1:"$nj" "$dir/log/extract.JOB.log" \
  ivector-extract-online2 --config="$dir/ivector_extractor.conf" --num-threads=1 \
  "ark:$dir/split/JOB/spk2utt" "scp:$dir/split/JOB/feats.scp" \
  "ark,scp:$dir/ivectors.JOB.ark,$dir/ivectors.JOB.scp"
call kaldi.scripts.join_scripts --target "$data/ivector_online.scp" --scripts "$dir"/ivectors.*.scp
rm -r "$dir"/{split,ivectors.*.scp}
finish
