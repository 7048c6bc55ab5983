#!/usr/bin/env bash
# Gathers into BUNDLE all that recognition needs: CHAIN's network and tree, GRAPH, LANG, the
# feature settings of DATA, and the LM weight and insertion penalty chosen in DEV_DIR.
#
# usage: steps/make_bundle.sh LANG DATA CHAIN GRAPH DEV_DIR BUNDLE

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
lang=$1 data=$2 chain=$3 graph=$4 dev=$5 bundle=$6
checkpoint=$(decoding_checkpoint "$chain")

begin "$bundle" --settings decode --needs "$checkpoint" "$chain"/{tree,0.trans_mdl} \
  "$graph/HCLG.fst" "$lang/L.fst" "$data/mfcc.conf" "$dev/scoring_kaldi/best_point" \
  --makes bundle.json network.pt

mkdir "$bundle"/{graph,lang}
cp "$chain"/{tree,0.trans_mdl} "$data/mfcc.conf" "$bundle"
cp -r "$graph"/{HCLG.fst,words.txt,phones} "$bundle/graph"
cp -r "$lang"/{L.fst,L_disambig.fst,G.fst,words.txt,phones.txt,oov.*,phones} "$bundle/lang"
tool chainlab.recipe.bundle:write_bundle "$checkpoint" "$dev" "$bundle" "${config_flags[@]}"
finish
