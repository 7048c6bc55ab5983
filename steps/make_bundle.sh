#!/usr/bin/env bash
# Gathers into BUNDLE all that recognition needs: CHAIN's network, tree and graph, LANG, the
# feature settings and statistics of DATA, how CORPUS's words were pronounced, and the LM weight and
# insertion penalty chosen in DEV_DIR. EXTRACTOR and RESCORING go in too, if the config uses them.
# Confidences are calibrated on DATA. The monophone GMM in MONO places boundaries for `align`.
#
# usage: steps/make_bundle.sh CORPUS LANG RESCORING DATA EXTRACTOR CHAIN DEV_DIR BUNDLE [MONO]

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
corpus=$1 lang=$2 rescoring=$3 data=$4 extractor=$5 chain=$6 graph=$6/graph dev=$7 bundle=$8
mono=${9:+$9/final.mdl}
checkpoint=$(decoding_checkpoint "$chain")
adaptation=()
[[ ${config[ivectors.dim]} == 0 ]] ||
  adaptation=("$extractor"/{final.{ie,dubm,mat},global_cmvn.stats,{splice,online_cmvn}.conf})
mfcc_config=
[[ ${config[features.front_end]} != mfcc || ${config[model.encoder]} ]] || mfcc_config=$data/mfcc.conf
large_lm=
[[ ! ${config[lm.rescoring_arpa]}${config[lm.text]} ]] || large_lm=$rescoring/G.carpa

begin "$bundle" --settings decode lm.rescoring_arpa text.{rules,language} lexicon.g2p \
  --needs "$checkpoint" "$chain"/{tree,0.trans_mdl} \
  "$graph/HCLG.fst" "$lang/L.fst" ${mfcc_config:+"$mfcc_config"} "$dev/scoring_kaldi/best_point" \
  "${adaptation[@]}" ${large_lm:+"$large_lm"} --makes bundle.json network.pt \
  --owns network.{py,onnx,weights} tree 0.trans_mdl monophones.mdl mfcc.conf global_cmvn.stats sum.log \
  graph/{HCLG.{arrays,fst},words.txt} g2p/{model.fst{,.gz},symbols.json,cmudict.{dict.gz,LICENSE}} \
  "${phone_files[@]/#/graph/}" "${lang_files[@]/#/lang/}" lang/{G.carpa,lexicon.txt.gz,L_disambig.fst.xz} \
  lm/{graph,rescoring}.lm encoder/{encoder.json,network.{onnx,weights}} \
  decoder/{{network,memory}.{onnx,weights},padding.npz,tokenizer.json} \
  ivector/{final.{ie,dubm,mat},global_cmvn.stats,{splice,online_cmvn}.conf}

cp "$chain"/{tree,0.trans_mdl} ${mfcc_config:+"$mfcc_config"} "$bundle"
((${#adaptation[@]} == 0)) || install -D -m 644 -t "$bundle/ivector" "${adaptation[@]}"
logged "$bundle/sum.log" matrix-sum --binary=false "scp:$data/cmvn.scp" "$bundle/global_cmvn.stats"
# It is no input of this step, since another GMM would have given another network.
[[ ! -f $mono ]] || logged "$bundle/sum.log" gmm-copy --binary=false "$mono" "$bundle/monophones.mdl"
rm "$bundle/sum.log"
call bundle.graphs.import_graphs --graph "$graph" --lang "$lang" \
  --bundle "$bundle" ${large_lm:+--large-lm "$large_lm"}
call steps.make_bundle.write --corpus "$corpus" --checkpoint "$checkpoint" \
  --data "$data" --dev-dir "$dev" --bundle "$bundle"
finish
