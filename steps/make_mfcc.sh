#!/usr/bin/env bash
# Computes features and CMVN statistics for SOURCE, into the data directory DATA, which may be
# SOURCE. KIND is gmm (13 MFCCs, or as gmm.mfcc_config says) or hires (for the network, from
# features.front_end or model.encoder). An encoder's frames get statistics only if they are used.
#
# usage: steps/make_mfcc.sh KIND SOURCE DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
kind=$1 source=$2 data=$3 rate=${config[features.sample_rate]}

own_config='' encoder='' settings=(features.sample_rate)
case $kind in
  gmm)
    own_config=${config[gmm.mfcc_config]}
    [[ ! -f $own_config ]] || call kaldi.commands.check_options --config "$own_config"
    ;;
  hires)
    [[ ! ${config[model.encoder]} ]] || encoder=$(call steps.make_mfcc.encoder_digest)
    settings+=(features.{front_end,dim,frame_shift_ms} "encoder_digest=$encoder" encoder.{precision,outputs,tuned_layers})
    ;;
  *) usage_error "KIND is gmm or hires, not $kind" ;;
esac
cmvn=(cmvn.scp)
[[ ! $encoder || ${config[features.cmvn]} != none || ${config[ivectors.dim]} != 0 ]] || cmvn=()
owned=(utt2num_frames cmvn.scp mfcc.conf mfcc/{feats.#.{ark,scp},cmvn.{ark,scp},"$logs"})
owned+=(mfcc/{split,spk2utt,utt2spk,'num_frames.*','*.scp'})
[[ $source == "$data" || $source -ef $data ]] || owned+=("${data_files[@]}")

# A record of version 1 cannot tell that the audio has only moved. Dither follows the division among
# jobs, so the same division gives the same features again, and nothing is retrained.
earlier=("$data"/mfcc/feats.*.ark)
! grep -qs '"version": 1$' "$data/.make_mfcc.json" || nj=${#earlier[@]}

begin "$data" --settings "${settings[@]}" "kind=$kind" "mfcc_config=$own_config" \
  --defaults encoder_digest= --reads-audio "$source/wav.scp" \
  --needs "$source/text" ${own_config:+"$own_config"} --uses "$source"/{utt2spk,segments} \
  --makes feats.scp "${cmvn[@]}" --owns "${owned[@]}"

[[ ! $encoder ]] || call steps.make_mfcc.check_disk --data "$source" --target "$data"
device=cpu
[[ ! $encoder ]] || device=$(call steps.lib.gpus.encoder_device --dispatcher "$feature_cmd")
[[ $device == cpu ]] ||
  nj=$(call steps.lib.gpus.count_jobs --jobs "$nj" --dispatcher "$feature_cmd" --runtime torch)
[[ $source -ef $data ]] || copy_data "$source" "$data"
out=$data/mfcc
split_data "$data" "$out/split"
compute=(
  python -m chainlab.steps data.waveforms.write_wav_archive --data "$out/split/JOB" --sample-rate "$rate" \|
  compute-mfcc-feats --config="$data/mfcc.conf" ark:- ark:-
)
if [[ $own_config ]]; then
  tr -d '\r' <"$own_config" >"$data/mfcc.conf"
elif [[ $kind == gmm ]]; then
  printf '%s\n' --sample-frequency="$rate" --use-energy=false >"$data/mfcc.conf"
elif [[ ${config[features.front_end]} == mfcc && ! $encoder ]]; then
  call steps.make_mfcc.kaldi_options >"$data/mfcc.conf"
else
  job=$out/split/JOB resolved=$out/split/config.yaml
  call steps.lib.settings.write_settings --target "$resolved"
  compute=(
    OMP_NUM_THREADS=1 python -m chainlab.steps steps.make_mfcc.print_frames \
    --job JOB --data "$job" --settings "$resolved" --device "$device"
  )
fi

$feature_cmd JOB=1:"$nj" "$out/log/make_mfcc.JOB.log" "${compute[@]}" \| \
  copy-feats --compress=true --write-num-frames="ark,t:$out/num_frames.JOB" \
  ark:- "ark,scp:$out/feats.JOB.ark,$out/feats.JOB.scp"

sort "$out"/num_frames.* >"$data/utt2num_frames"
call kaldi.scripts.index_features --data "$data" --scripts "$out"/feats.*.scp
if ((${#cmvn[@]})); then
  logged "$out/log/cmvn.log" compute-cmvn-stats --spk2utt="ark:$out/spk2utt" \
    "scp:$data/feats.scp" "ark,scp:$out/cmvn.ark,$out/cmvn.scp"
  call kaldi.scripts.join_scripts --target "$data/cmvn.scp" --scripts "$out/cmvn.scp"
fi
rm -r "$out"/{split,spk2utt,utt2spk,num_frames.*,*.scp}
finish
