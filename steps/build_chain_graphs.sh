#!/usr/bin/env bash
# Builds in DIR the chain model's left-biphone tree and transition model (0.trans_mdl), its phone
# LM, and the denominator and normalisation FSTs. They come from the best paths in LATTICES, which
# align DATA; or, for a flat start without LATTICES, from DATA's transcripts alone.
#
# usage: steps/build_chain_graphs.sh DATA LANG DIR [LATTICES]

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/gmm.sh
source "$lib/gmm.sh"
data=$1 lang=$2 dir=$3 lattices=${4:-}
log=$dir/log split=$dir/split context=(--context-width=2 --central-position=1)

# Both ways leave DIR/tree, DIR/1.mdl, and the utterances' phones in DIR/phones*.txt.
tree_from_lattices() {
  local gmm=$lattices/final.mdl alignments=ark:$dir/ali.JOB
  nj=$(read_number "$lattices/num_jobs")
  $gmm_cmd JOB=1:"$nj" "$log/best_path.JOB.log" \
    lattice-best-path --acoustic-scale=0.1 "ark:gunzip -c $lattices/lat.JOB.gz |" \
    "ark,t:$dir/aligned.JOB" "$alignments" \&\& \
    ali-to-phones "$gmm" "$alignments" "ark,t:$dir/phones.JOB.txt"
  call steps.build_chain_graphs.split_as_aligned --data "$data" --chain "$dir" \
    --jobs "$nj"
  logged "$log/init_mono.log" gmm-init-mono --shared-phones="$lang/phones/sets.int" \
    "$dir/topo" 1 "$dir"/mono.{mdl,tree}
  $gmm_cmd JOB=1:"$nj" "$log/tree_stats.JOB.log" \
    convert-ali --frame-subsampling-factor="$subsampling" "$gmm" "$dir"/mono.{mdl,tree} \
    "$alignments" ark:- \| \
    acc-tree-stats "${context[@]}" --ci-phones="$(read_options "$lang/phones/context_indep.csl")" \
    "$dir/mono.mdl" \
    "$(model_features "$lattices" "$split" "$lattices") subsample-feats --n=$subsampling ark:- ark:- |" \
    ark,s,cs:- "$dir/JOB.treeacc"
  logged "$log/tree.log" grow_tree "$lang" "$dir" "${config[tree.leaves]}" "${context[@]}"
  rm "$dir"/{mono,ali,aligned}.*
}

tree_from_text() {
  split_data "$data" "$split" "$lang"
  call lang.flat_start.guess_phones --lang "$lang" --chain "$dir" \
    --leaves "${config[tree.leaves]}"
  logged "$log/tree.log" gmm-init-biphone --shared-phones="$dir/phone_sets.txt" \
    --ci-phones="$(read_options "$lang/phones/context_indep.csl")" --phone-counts="$dir/phone_counts.txt" \
    --min-biphone-count=1 --min-monophone-count=0 "$dir/topo" 1 "$dir"/{1.mdl,tree}
  $gmm_cmd JOB=1:"$nj" "$log/graphs.JOB.log" \
    compile-train-graphs --{transition,self-loop}-scale=0 "$dir"/{tree,1.mdl} "$lang/L.fst" \
    "ark:$split/JOB/text.int" "ark:| gzip -1 >$split/JOB/graphs.gz"
}

make_denominator() {
  local order=${config[tree.phone_lm_order]}
  copy-transition-model "$dir/1.mdl" "$dir/0.trans_mdl"
  chain-est-phone-lm --ngram-order="$order" --no-prune-ngram-order=$((order < 3 ? order : 3)) \
    --num-extra-lm-states="${config[tree.phone_lm_states]}" "ark:cat $dir/phones*.txt |" \
    "$dir/phone_lm.fst"
  chain-make-den-fst "$dir"/{tree,0.trans_mdl,phone_lm.fst,den.fst,normalization.fst}
}

supervision=("$data/text" "$lang/L.fst") subsampling=
if [[ $lattices ]]; then
  supervision=("$lattices"/{final.mdl,num_jobs,lat.1.gz})
  subsampling=$(call tasks.chain.frame_rates.gmm_subsampling)
fi
# A network is of no use without its tree, so when this is redone they move aside together.
begin "$dir" --settings tree ${subsampling:+"gmm_subsampling=$subsampling"} \
  --defaults gmm_subsampling=3 --needs "$data/feats.scp" "${supervision[@]}" \
  "$lang"/phones/{sets,roots}.int --makes tree 0.trans_mdl den.fst normalization.fst \
  --owns topo phone_lm.fst unaligned.txt split 1.mdl {mono,ali,aligned}.'*' 'phone*.txt' \
  {,'*.'}treeacc questions.{int,qst} log/{{best_path,tree_stats,graphs}.#,init_mono,tree,denominator}.log \
  --keeps '**/*.pt' {,'*/'}final.mdl \
  --carries "${training_files[@]}" .train_chain.json graph "${results_of_training[@]}"

call lang.topology.write_chain_topology --lang "$lang" --target "$dir/topo"
if [[ $lattices ]]; then tree_from_lattices; else tree_from_text; fi
[[ ${config[tree.random_sentences]} == 0.0 ]] ||
  call lang.phone_sequences.add_random_sentences --lang "$lang" --chain "$dir" \
    --share "${config[tree.random_sentences]}"
logged "$log/denominator.log" make_denominator
rm "$dir"/{1.mdl,phone*.txt}
finish
