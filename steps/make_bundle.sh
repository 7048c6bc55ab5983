#!/usr/bin/env bash
# Writes BUNDLE: the draft of draft_bundle.sh, which takes the same arguments, with the LM weight and
# insertion penalty chosen in DEV_DIR, and how CORPUS's words were pronounced. Confidences are
# calibrated on DATA. The monophone GMM in MONO places boundaries for `align`. The LM that
# train_neural_lm.sh left in NEURAL_LM is added if dev gains.
#
# usage: steps/make_bundle.sh CORPUS LANG RESCORING DATA EXTRACTOR CHAIN DEV_DIR BUNDLE [MONO] [NEURAL_LM]

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/bundle.sh
source "$lib/bundle.sh"
corpus=$1 data=$4 draft=$6/draft dev=$7 bundle=$8 mono=${9:+$9/final.mdl} neural_lm=${10:-}
find_parts "${@:2:5}"
lattices=$6/draft_dev searched=()
! grep -qs '"decoder": "own"' "$dev/.decode.json" || lattices=$dev searched=("$draft/bundle.json")

begin "$bundle" --settings decode lm.{rescoring_arpa,neural} text.{rules,language} lexicon.g2p \
  --needs "${parts[@]}" "${searched[@]}" "$dev/scoring_kaldi/best_point" \
  ${neural_lm:+"$neural_lm/network.weights"} \
  --makes bundle.json network.pt --owns "${draft_files[@]}" monophones.mdl copy.log \
  g2p/{model.fst{,.gz},symbols.json,cmudict.{dict.gz,LICENSE}} \
  decoder/{{network,memory}.{onnx,weights},padding.npz,tokenizer.json} \
  neural_lm/{network.{onnx,weights},tokenizer.json}

# The posteriors in Kaldi's lattices are not those that users get.
if [[ $lattices != "$dev" ]]; then
  "$lib/../draft_bundle.sh" --nj "$nj" "${@:2:5}" "$draft"
  "$lib/../search.sh" --nj "$nj" "$draft" "$data" "$lattices"
fi
# It is no input of this step, since another GMM would have given another network.
[[ ! -f $mono ]] || logged "$bundle/copy.log" gmm-copy --binary=false "$mono" "$bundle/monophones.mdl"
rm -f "$bundle/copy.log"
call steps.make_bundle.write --corpus "$corpus" --draft "$draft" --data "$data" --dev-dir "$dev" \
  --lattices "$lattices" --bundle "$bundle" --threads "$nj" ${neural_lm:+--neural-lm "$neural_lm"}
finish
