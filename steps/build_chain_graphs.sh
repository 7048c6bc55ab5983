#!/usr/bin/env bash
# From the alignments in LATTICES, builds in DIR the chain model's left-biphone tree and transition
# model (0.trans_mdl), its phone LM, and the denominator and normalisation FSTs.
#
# usage: steps/build_chain_graphs.sh LANG LATTICES DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/gmm.sh
source "$lib/gmm.sh"
lang=$1 lattices=$2 dir=$3
gmm=$lattices/final.mdl log=$dir/log context=(--context-width=2 --central-position=1)

make_denominator() {
  local order=${config[tree.phone_lm_order]}
  copy-transition-model "$dir/1.mdl" "$dir/0.trans_mdl"
  gunzip -c "$lattices"/ali.*.gz | ali-to-phones "$gmm" ark:- ark:- |
    chain-est-phone-lm --ngram-order="$order" --no-prune-ngram-order=$((order < 3 ? order : 3)) \
      --num-extra-lm-states="${config[tree.phone_lm_states]}" ark:- "$dir/phone_lm.fst"
  chain-make-den-fst "$dir"/{tree,0.trans_mdl,phone_lm.fst,den.fst,normalization.fst}
}

# A network is of no use without its tree, so when this is redone they move aside together.
begin "$dir" --settings tree --needs "$lattices"/{final.mdl,num_jobs,ali.1.gz,split} \
  "$lang"/phones/{sets,roots}.int --makes tree 0.trans_mdl den.fst normalization.fst --keeps '*.pt'

tool chainlab.lang.topology:write_chain_topology "$lang" "$dir/topo"
logged "$log/init_mono.log" gmm-init-mono --shared-phones="$lang/phones/sets.int" \
  "$dir/topo" 1 "$dir"/mono.{mdl,tree}
$gmm_cmd JOB=1:"$(<"$lattices/num_jobs")" "$log/tree_stats.JOB.log" \
  convert-ali --frame-subsampling-factor=3 "$gmm" "$dir"/mono.{mdl,tree} \
  "ark:gunzip -c $lattices/ali.JOB.gz |" ark:- \| \
  acc-tree-stats "${context[@]}" --ci-phones="$(<"$lang/phones/context_indep.csl")" \
  "$dir/mono.mdl" \
  "$(model_features "$lattices" "$lattices/split" "$lattices") subsample-feats --n=3 ark:- ark:- |" \
  ark,s,cs:- "$dir/JOB.treeacc"
logged "$log/tree.log" grow_tree "$lang" "$dir" "${config[tree.leaves]}" "${context[@]}"
logged "$log/denominator.log" make_denominator
rm "$dir"/{mono.*,1.mdl}
finish
