#!/usr/bin/env bash
# Gathers into DRAFT all that a search needs: CHAIN's network, tree and graph, LANG, the feature
# settings and statistics of DATA, and EXTRACTOR and RESCORING if the config uses them. The network's
# precision, and those of the beams that are not set, are chosen on DATA.
#
# usage: steps/draft_bundle.sh LANG RESCORING DATA EXTRACTOR CHAIN DRAFT

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/bundle.sh
source "$lib/bundle.sh"
lang=$1 data=$3 chain=$5 draft=$6 split=$6/split max_utterances=500
find_parts "${@:1:5}"

begin "$draft" --settings decode.{beam,lattice_beam,max_active,metric} \
  --needs "${parts[@]}" "$data"/{feats.scp,text} --makes bundle.json \
  --owns "${draft_files[@]}" int8 split "$logs"

cp "$chain"/{tree,0.trans_mdl} ${mfcc_config:+"$mfcc_config"} "$draft"
((${#extractor_files[@]} == 0)) || install -D -m 644 -t "$draft/ivector" "${extractor_files[@]}"
[[ ! -f $data/cmvn.scp ]] ||
  logged "$draft/log/sum.log" matrix-sum --binary=false "scp:$data/cmvn.scp" "$draft/global_cmvn.stats"
call bundle.graphs.import_graphs --graph "$chain/graph" --lang "$lang" --bundle "$draft" \
  ${large_lm:+--large-lm "$large_lm"}
call steps.draft_bundle.write --checkpoint "$checkpoint" --data "$data" --draft "$draft"

split_data "$data" "$split" "" $max_utterances
$decode_cmd JOB=1:"$nj" "$draft/log/trials.JOB.log" \
  OMP_NUM_THREADS=1 python -m chainlab.steps steps.search.run_trials --draft "$draft" \
  --data "$split/JOB" --metric "${config[decode.metric]}"
call steps.draft_bundle.choose --draft "$draft" --trials "$split"/*/trials.npz
rm -r "$split"
finish
