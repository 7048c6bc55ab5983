#!/usr/bin/env bash
# Runs CTC's network over DATA. DIR/found/greedy has the best paths' words, and DIR/found/WEIGHT those
# of a beam of decode.beam_size at each LM weight. UNITS has the LM, if there is one.
#
# usage: steps/decode_ctc.sh CTC UNITS DATA DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
ctc=$1 units=$2 data=$3 dir=$4 arpa=
[[ ${config[decode.use_lm]} == false ]] || arpa=$units/lm.arpa
checkpoint=$(decoding_checkpoint "$ctc")

begin "$dir" --settings decode.{beam_size,use_lm} \
  --needs "$checkpoint" "$data/feats.scp" ${arpa:+"$arpa"} --makes found/greedy \
  --owns found/# split "$logs"

split_data "$data" "$dir/split"
$decode_cmd JOB=1:"$nj" "$dir/log/decode.JOB.log" \
  OMP_NUM_THREADS=1 python -m chainlab.steps steps.decode_ctc.decode --checkpoint "$checkpoint" \
  --data "$dir/split/JOB" --beam-size "${config[decode.beam_size]}" ${arpa:+--arpa "$arpa"}
mkdir -p "$dir/found"
for part in "$dir"/split/1/found/*; do
  sort "$dir"/split/*/found/"${part##*/}" >"$dir/found/${part##*/}"
done
rm -r "$dir/split"
finish
