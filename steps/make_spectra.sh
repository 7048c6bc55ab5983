#!/usr/bin/env bash
# Makes DATA: SOURCE with the spectra that ctc.network reads, as compressed Kaldi features.
#
# usage: steps/make_spectra.sh SOURCE DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
source=$1 data=$2 out=$2/spectra

begin "$data" --settings features.sample_rate ctc.network --reads-audio "$source/wav.scp" \
  --needs "$source/text" \
  --uses "$source"/{utt2spk,segments} --makes feats.scp utt2num_frames \
  --owns "${data_files[@]}" spectra/{feats.#.ark,split,spk2utt,utt2spk,'num_frames.*','*.scp',"$logs"}

copy_data "$source" "$data"
split_data "$data" "$out/split"
$feature_cmd JOB=1:"$nj" "$out/log/make_spectra.JOB.log" \
  OMP_NUM_THREADS=1 python -m chainlab.steps steps.make_spectra.print_spectra --data "$out/split/JOB" \
  --network "${config[ctc.network]}" --sample-rate "${config[features.sample_rate]}" \| \
  copy-feats --compress=true --write-num-frames="ark,t:$out/num_frames.JOB" \
  ark:- "ark,scp:$out/feats.JOB.ark,$out/feats.JOB.scp"

sort "$out"/num_frames.* >"$data/utt2num_frames"
call kaldi.scripts.index_features --data "$data" --scripts "$out"/feats.*.scp
rm -r "$out"/{split,spk2utt,utt2spk,num_frames.*,*.scp}
finish
