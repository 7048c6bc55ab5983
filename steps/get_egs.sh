#!/usr/bin/env bash
# Cuts DATA into chain egs with the context that the network needs, supervised by LATTICES and
# normalised by CHAIN's graphs. EGS is laid out as stock Kaldi's: cegs.N.ark, a held-out
# valid_diagnostic.cegs, cmvn_opts and info/. It also gets lda.mat, for model.input: lda.
#
# usage: steps/get_egs.sh DATA LATTICES CHAIN EGS

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
data=$1 lattices=$2 chain=$3 dir=$4
widths=${config[egs.chunk_widths]// /,}

context=$(tool chainlab.recipe.networks:print_egs_context "${config_flags[@]}")
read -r left right <<<"$context"

begin "$dir" --settings egs features.cmvn --at-least "left_context=$left" "right_context=$right" \
  --needs "$data"/{feats.scp,cmvn.scp} "$lattices"/{final.mdl,num_jobs,lat.1.gz,split} \
  "$chain"/{tree,0.trans_mdl,normalization.fst} --makes cegs.1.ark valid_diagnostic.cegs

if [[ ${config[features.cmvn]} == speaker ]]; then means=true; else means=false; fi
echo "--norm-means=$means --norm-vars=false" >"$dir/cmvn_opts"
nj=$(<"$lattices/num_jobs")
tool chainlab.recipe.egs:plan "$data" "$lattices/split" "$dir" "$widths" $((left + right)) \
  "${config[egs.validation_utterances]}"

supervision=(--{left,right}-tolerance="${config[egs.tolerance]}")
chunks=(--num-frames="$widths" --left-context="$left" --right-context="$right")
# The plan crops a few frames off the features' ends: see chainlab/recipe/chunking.py.
chunks+=(--supervision-length-tolerance="${widths%%,*}")
if [[ ${config[egs.constrained]} == false ]]; then
  supervision+=(--convert-to-pdfs=false)
  chunks+=(--transition-model="$chain/0.trans_mdl")
fi

# dump JOBS NAME LATTICE_PIPE OUTPUT: egs for the utterances in plan/NAME.scp.
dump() {
  local features="apply-cmvn --norm-means=$means --utt2spk=ark:$dir/plan/utt2spk"
  features+=" scp:$data/cmvn.scp scp:$dir/plan/$2.scp ark:- |"
  $egs_cmd JOB=1:"$1" "$dir/log/$2.log" \
    lattice-align-phones --replace-output-symbols=true "$lattices/final.mdl" "ark:$3" ark:- \| \
    chain-get-supervision --lattice-input=true --frame-subsampling-factor=3 "${supervision[@]}" \
    "$chain"/{tree,0.trans_mdl} ark:- ark:- \| \
    nnet3-chain-get-egs --frame-subsampling-factor=3 --srand=JOB "${chunks[@]}" \
    "$chain/normalization.fst" "ark:$features" "$4" ark:- \| \
    nnet3-chain-shuffle-egs --buffer-size=5000 --srand=JOB ark:- "ark:$dir/$5"
}

estimate_lda() {
  local dim
  dim=$(<"$dir/info/feat_dim")
  nnet3-init - "$dir/plan/splice.raw" <<END
input-node name=input dim=$dim
output-node name=output input=Append(Offset(input, -1), input, Offset(input, 1))
END
  nnet3-chain-acc-lda-stats --rand-prune=4 "$dir/plan/splice.raw" "ark:$dir/cegs.1.ark" \
    "$dir/plan/lda.acc"
  nnet-get-feature-transform "$dir/lda.mat" "$dir/plan/lda.acc"
}

# Each pipe passes on just the planned utterances, so that no reader closes it early.
only() {
  echo "gunzip -c $2 | lattice-copy --include=$dir/plan/$1.scp --ignore-missing ark:- ark:- |"
}
dump "$nj" train.JOB "$(only train.JOB "$lattices/lat.JOB.gz")" ark,s,cs:- cegs.JOB.ark
dump 1 valid.JOB "$(only valid.JOB "$lattices/lat.*.gz")" ark:- valid_diagnostic.cegs

tool chainlab.recipe.egs:write_info "$dir" "$widths"
logged "$dir/log/lda.log" estimate_lda
rm -r "$dir/plan"
finish
