#!/usr/bin/env bash
# Makes chain egs of DATA, with the context that the network needs and normalised by CHAIN's graphs:
# chunks supervised by LATTICES, or for a flat start whole utterances. EGS is laid out as stock
# Kaldi's: cegs.N.ark, a held-out valid_diagnostic.cegs, cmvn_opts, info/, and with model.input=lda,
# lda.mat. Unless egs.copy_frames is set, the egs refer to frames.N.ark, which are links to DATA's.
#
# usage: steps/get_egs.sh DATA CHAIN EGS [LATTICES]

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
data=$1 chain=$2 dir=$3 lattices=${4:-}
ivectors=
[[ ${config[ivectors.dim]} == 0 ]] || ivectors=$data/ivector_online.scp

sizes=$(call steps.get_egs.shape)
read -r subsampling gmm_subsampling left right <<<"$sizes"

lda=() cmvn=()
[[ ${config[model.input]} != lda || ${config[model.lda_matrix]} ]] || lda=(lda.mat)
[[ ${config[features.cmvn]} == none ]] || cmvn=("$data/cmvn.scp")
inputs=("$data"/{feats.scp,utt2num_frames} "${cmvn[@]}" ${ivectors:+"$ivectors"})
# Not all of split/: its wav.scp would tie the egs, and so the model, to where the corpus lies.
inputs+=("$chain"/split/*/utt2spk)
if [[ $lattices ]]; then
  inputs+=("$lattices"/{final.mdl,lat.1.gz})
else
  inputs+=("$chain"/split/*/graphs.gz)
fi
begin "$dir" --settings egs features.cmvn ivectors.dim "subsampling=$subsampling" \
  --defaults subsampling=3 lda_matrices=1 \
  --at-least "left_context=$left" "right_context=$right" "lda_matrices=${#lda[@]}" \
  --needs "${inputs[@]}" "$chain"/{tree,0.trans_mdl,normalization.fst} \
  --makes cegs.1.ark valid_diagnostic.cegs \
  --owns {cegs,frames}.#.ark .index/cegs.#.ark.npz cmvn_opts lda.mat valid_uttlist plan "$logs" info/{egs_per_archive,frames_per_eg} \
  info/{{feat,ivector}_dim,{left,right}_context,num_{archives,frames,pdfs}}

if [[ ${config[features.cmvn]} == speaker ]]; then means=true; else means=false; fi
echo "--norm-means=$means --norm-vars=false" >"$dir/cmvn_opts"
call steps.get_egs.plan --data "$data" --split "$chain/split" --egs "$dir" \
  --context $((left + right)) --subsampling "$subsampling"

if [[ -e $dir/frames.1.ark ]]; then copies=false; else copies=true; fi
widths=$(<"$dir/info/frames_per_eg")
shape=(--frame-subsampling-factor="$subsampling" --srand=JOB --num-frames="$widths")
shape+=(--left-context="$left" --right-context="$right" --compress="$copies")
if [[ $ivectors ]]; then
  period=$(read_number "$data/ivector_period")
  shape+=(--online-ivectors="scp:$ivectors" --online-ivector-period="$period")
fi

# Each of these two sets ${maker[@]}, which prints the egs of the utterances in SCRIPT.
# FUNCTION SCRIPT JOBS SORTED FEATURES; JOBS is JOB or *, and SORTED is ark's options.
chunks() {
  local supervision=(--{left,right}-tolerance="${config[egs.tolerance]}") options=()
  if [[ ${config[egs.constrained]} == false ]]; then
    supervision+=(--convert-to-pdfs=false)
    options+=(--transition-model="$chain/0.trans_mdl")
  fi
  # The plan crops a few frames off the features' ends: see chainlab/data/chunking.py.
  options+=(--supervision-length-tolerance="${widths%%,*}")
  maker=(
    # Just the planned utterances are passed on, so that no reader closes its pipe early.
    lattice-copy --include="$1" --ignore-missing "ark:gunzip -c $lattices/lat.$2.gz |" ark:- \|
    lattice-align-phones --replace-output-symbols=true "$lattices/final.mdl" ark:- ark:- \|
    chain-get-supervision --lattice-input=true --frame-subsampling-factor="$gmm_subsampling"
    "${supervision[@]}" "$chain"/{tree,0.trans_mdl} ark:- ark:- \|
    nnet3-chain-get-egs "${shape[@]}" "${options[@]}" "$chain/normalization.fst" "ark:$4" "$3:-" ark:-
  )
}

whole_utterances() {
  local stretch="python -m chainlab.steps steps.get_egs.stretch_to_whole_lengths --subsampling $subsampling"
  maker=(
    nnet3-chain-e2e-get-egs "${shape[@]}" --length-tolerance=500 "$chain/normalization.fst"
    "$3:$4 $stretch |" "ark:gunzip -c $chain/split/$2/graphs.gz |" "$chain/0.trans_mdl" ark:-
  )
}

features_of() {
  if $means; then
    echo "apply-cmvn --utt2spk=ark:$dir/plan/utt2spk scp:$data/cmvn.scp scp:$1 ark:- |"
  else
    echo "copy-feats scp:$1 ark:- |"
  fi
}

# dump COUNT NAME JOBS SORTED OUTPUT [WORD]...; the words go on with each job's command.
dump() {
  local script=$dir/plan/$2.scp kind=chunks frames writer
  [[ $lattices ]] || kind=whole_utterances
  frames=$(features_of "$script") writer=(nnet3-chain-shuffle-egs --buffer-size=5000 --srand=JOB)
  if ! $copies; then
    # An utterance's chunks stay together, so that an epoch reads its frames from the disk once.
    frames="python -m chainlab.steps steps.get_egs.print_references --script $script |" writer=(nnet3-chain-copy-egs)
  fi
  $kind "$script" "$3" "$4" "$frames"
  $egs_cmd JOB=1:"$1" "$dir/log/$2.log" "${maker[@]}" \| "${writer[@]}" ark:- "ark:$dir/$5" "${@:6}"
}

# at_feature_rate FEATURES: gives the alignments that it reads a state for each frame of FEATURES.
at_feature_rate() {
  if ((subsampling == gmm_subsampling)); then
    cat
    return
  fi
  feat-to-len "$1" "ark,t:$dir/plan/lengths"
  call steps.get_egs.resample_alignments --lengths "$dir/plan/lengths" \
    --step "$gmm_subsampling/$subsampling"
}

# For the network's input: three frames and the i-vector. The classes are the GMM's states, as
# Kaldi draws those in the egs without a seed. With no classes, a flat start merely whitens.
estimate_lda() {
  local sample=$dir/plan/sample.scp spliced=ark:$dir/plan/spliced.ark
  splice-feats --{left,right}-context=1 "ark:$(features_of "$sample")" "$spliced"
  if [[ $ivectors ]]; then
    subsample-feats --n=-"$period" "scp:$dir/plan/ivectors.scp" ark:- |
      paste-feats --length-tolerance="$period" "$spliced" ark,s,cs:- "$spliced.joined"
    spliced+=.joined
  fi
  if [[ $lattices ]]; then
    lattice-copy --include="$sample" --ignore-missing "ark:gunzip -c $lattices/lat.*.gz |" ark:- |
      lattice-best-path --acoustic-scale=0.1 ark:- ark:/dev/null ark,t:- | at_feature_rate "$spliced" |
      ali-to-post ark:- ark:- | acc-lda "$lattices/final.mdl" "$spliced" ark:- "$dir/plan/lda.acc"
    nnet-get-feature-transform "$dir/lda.mat" "$dir/plan/lda.acc"
  else
    est-pca --normalize-{mean,variance} "$spliced" "$dir/lda.mat"
  fi
}

jobs=("$chain"/split/*)
dump 1 valid.JOB '*' ark valid_diagnostic.cegs &
dump ${#jobs[@]} train.JOB JOB ark,s,cs cegs.JOB.ark \&\& \
  python -m chainlab.steps steps.get_egs.write_index --archive "$dir/cegs.JOB.ark"
wait $!

call steps.get_egs.write_info --egs "$dir" &
((${#lda[@]} == 0)) || logged "$dir/log/lda.log" estimate_lda
wait $!
rm -r "$dir/plan"
finish
