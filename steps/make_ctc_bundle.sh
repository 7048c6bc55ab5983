#!/usr/bin/env bash
# Gathers into BUNDLE CTC's network, the units and LM in UNITS, and the LM weight chosen in DEV_DIR.
# It also stores how the text of CORPUS was normalised, and tries int8 on the features of DATA.
#
# usage: steps/make_ctc_bundle.sh UNITS CTC DEV_DIR BUNDLE CORPUS DATA

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
units=$1 ctc=$2 dev=$3 bundle=$4 corpus=$5 data=$6 arpa=
[[ ${config[decode.use_lm]} == false ]] || arpa=$units/lm.arpa
checkpoint=$(decoding_checkpoint "$ctc")

begin "$bundle" --settings decode.{beam_size,use_lm} --makes bundle.json network.pt \
  --owns units.txt lm.arpa lm/units.lm {,encoder/,spectra/}network.{onnx,weights} \
  encoder/encoder.json \
  --needs "$checkpoint" "$units/units.txt" ${arpa:+"$arpa"} "$dev/scoring_kaldi/best_point"
cp "$units/units.txt" "$bundle"
call steps.make_ctc_bundle.write --checkpoint "$checkpoint" --dev-dir "$dev" \
  --bundle "$bundle" --beam-size "${config[decode.beam_size]}" --corpus "$corpus" --data "$data" \
  ${arpa:+--arpa "$arpa"}
finish
