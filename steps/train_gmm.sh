#!/usr/bin/env bash
# Trains a GMM-HMM in DIR by Viterbi training, on at most gmm.KIND.max_utterances of DATA.
#
# usage: steps/train_gmm.sh KIND DATA LANG DIR [PREVIOUS]
#   KIND      mono: monophones, from a flat start
#             delta: triphones
#             lda_mllt: triphones on spliced frames, projected by LDA and MLLT
#             sat: triphones on PREVIOUS's features, adapted to each speaker by fMLLR
#   PREVIOUS  the model that gives the first alignments, for every KIND but mono

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/gmm.sh
source "$lib/gmm.sh"
kind=$1 data=$2 lang=$3 dir=$4 previous=${5:-}
[[ -v config[gmm.$kind.iterations] ]] || usage_error "unknown KIND $kind"
[[ $kind == mono || $previous ]] || usage_error "$kind needs a PREVIOUS model"

iterations=${config[gmm.$kind.iterations]} gaussians=${config[gmm.$kind.gaussians]}
split=$dir/split log=$dir/log
graphs=ark:$dir/graphs.JOB alignments=ark:$dir/ali.JOB
align=(gmm-align-compiled "${graph_scales[@]}" --acoustic-scale=0.1 --beam=10 --retry-beam=40)

features() {
  model_features "$dir" "$split" "$dir"
}

# compile_graphs TREE MODEL COMMAND...: compiles each transcript's graph, then runs COMMAND.
compile_graphs() {
  $gmm_cmd JOB=1:"$nj" "$log/graphs.${2//\//_}.JOB.log" \
    compile-train-graphs "$1" "$2" "$lang/L.fst" "ark:$split/JOB/text.int" "$graphs" \&\& "${@:3}"
}

start_flat() {
  local sample
  sample="$(features) subset-feats --n=10 ark:- ark:- |"
  logged "$log/init.log" gmm-init-mono --shared-phones="$lang/phones/sets.int" \
    --train-feats="${sample//JOB/1}" "$lang/topo" \
    "$(feat-to-dim --print-args=false "${sample//JOB/1}" - 2>/dev/null)" "$dir/1.mdl" "$dir/tree"
  compile_graphs "$dir/tree" "$dir/1.mdl" align-equal-compiled "$graphs" "$(features)" "$alignments"
}

start_from_previous() {
  local model=$previous/final.mdl first=ark:$dir/first.JOB speech
  compile_graphs "$previous/tree" "$model" \
    "${align[@]}" "$model" "$graphs" "$(model_features "$previous" "$split")" "$first"
  speech=$(speech_posteriors "$lang" "$model" "$first")
  case $kind in
    lda_mllt) estimate_lda "$model" "$speech" ;;
    sat) copy_feature_setup "$previous" "$dir" && estimate_fmllr "$model" "$speech" trans 0 ;;
  esac
  $gmm_cmd JOB=1:"$nj" "$log/tree_stats.JOB.log" \
    acc-tree-stats --ci-phones="$(read_options "$lang/phones/context_indep.csl")" \
    "$model" "$(features)" "$first" "$dir/JOB.treeacc"
  cp "$lang/topo" "$dir"
  logged "$log/tree.log" grow_tree "$lang" "$dir" "${config[gmm.$kind.leaves]}"
  compile_graphs "$dir/tree" "$dir/1.mdl" \
    convert-ali "$model" "$dir/1.mdl" "$dir/tree" "$first" "$alignments"
}

# estimate_lda MODEL POSTERIORS
estimate_lda() {
  echo --left-context=3 --right-context=3 >"$dir/splice_opts"
  $gmm_cmd JOB=1:"$nj" "$log/lda_stats.JOB.log" \
    acc-lda --rand-prune=4 "$1" "$(spliced_features "$dir" "$split")" "$2" "$dir/JOB.acc"
  logged "$log/lda.log" est-lda --dim=40 "$dir/final.mat" "$dir"/*.acc
}

# estimate_fmllr MODEL POSTERIORS NAME ITERATION [&& COMMAND...]: writes DIR/NAME.JOB.
estimate_fmllr() {
  $gmm_cmd JOB=1:"$nj" "$log/fmllr.$4.JOB.log" \
    gmm-est-fmllr --spk2utt="ark:$split/JOB/spk2utt" "$1" \
    "$(by_speaker "$split" "$(features)")" "$(by_speaker "$split" "$2")" "ark:$dir/$3.JOB" "${@:5}"
}

# update_transform MODEL ITERATION: refines MLLT or fMLLR, if this KIND has one.
update_transform() {
  local speech
  speech=$(speech_posteriors "$lang" "$1" "$alignments")
  if [[ $kind == lda_mllt ]]; then
    $gmm_cmd JOB=1:"$nj" "$log/mllt_stats.$2.JOB.log" \
      gmm-acc-mllt --rand-prune=4 "$1" "$(features)" "$speech" "$dir/JOB.acc"
    logged "$log/mllt.$2.log" apply_mllt "$1"
  elif [[ $kind == sat ]]; then
    estimate_fmllr "$1" "$speech" change "$2" \&\& \
      compose-transforms --b-is-affine=true "ark:$dir"/{change,trans,composed}.JOB \&\& \
      mv "$dir"/{composed,trans}.JOB
  fi
}

apply_mllt() {
  est-mllt "$dir/change.mat" "$dir"/*.acc
  gmm-transform-means "$dir/change.mat" "$1" "$1"
  compose-transforms "$dir"/{change,final,final}.mat
}

# A flat start needs new alignments early on; later, and for triphones, they hardly move.
needs_alignment() {
  if [[ $kind == mono ]]; then
    (($1 > 1 && ($1 <= iterations / 2 || $1 % 2 == 1)))
  else
    (($1 % 6 == 0))
  fi
}

# Unadapted features need a model of their own, for the first pass over a new speaker.
make_unadapted_model() {
  $gmm_cmd JOB=1:"$nj" "$log/unadapted_stats.JOB.log" \
    gmm-acc-stats-twofeats "$1" "$(features)" "$(model_features "$dir" "$split")" \
    "ark,s,cs:ali-to-post $alignments ark:- |" "$dir/JOB.acc"
  logged "$log/unadapted.log" gmm-est --remove-low-count-gaussians=false \
    "$1" "gmm-sum-accs - $dir/*.acc |" "$dir/final.alimdl"
}

begin "$dir" --settings "gmm.$kind" \
  --needs "$data"/{feats.scp,cmvn.scp,text} "$lang"/{L.fst,words.txt,topo} \
  ${previous:+"$previous/final.mdl"} --makes final.mdl tree --keeps final.mdl \
  --owns "${gmm_files[@]}" \#.mdl topo split {,'*.'}treeacc questions.{int,qst} '*.acc' \
  {ali,first,graphs,trans,change,composed}.'*' "$logs"

split_data "$data" "$split" "$lang" "${config[gmm.$kind.max_utterances]}"
if [[ $kind == mono ]]; then start_flat; else start_from_previous; fi

# The number of Gaussians grows evenly over the first three quarters of training.
initial=$(gmm-info --print-args=false "$dir/1.mdl" | awk '/gaussians/ { print $NF }')
growing=$(((3 * iterations + 3) / 4))
for ((i = 1; i <= iterations; i++)); do
  announce progress $((i - 1)) "$iterations" "$dir"
  model=$dir/$i.mdl realign=()
  if ((i == 2 || i == 4 || i == 6 || i == 12)); then
    update_transform "$model" "$i"
  fi
  if needs_alignment "$i"; then
    realign=("${align[@]}" "$model" "$graphs" "$(features)" "$alignments" \&\&)
  fi
  $gmm_cmd JOB=1:"$nj" "$log/stats.$i.JOB.log" "${realign[@]}" \
    gmm-acc-stats-ali "$model" "$(features)" "ark,s,cs:${alignments#ark:}" "$dir/JOB.acc"
  logged "$log/update.$i.log" gmm-est --power=0.25 \
    --mix-up=$((initial + (gaussians - initial) * (i < growing ? i : growing) / growing)) \
    "$model" "gmm-sum-accs - $dir/*.acc |" "$dir/$((i + 1)).mdl"
  rm "$model"
done

[[ $kind != sat ]] || make_unadapted_model "$dir/$i.mdl"
mv "$dir/$i.mdl" "$dir/final.mdl"
rm -rf "$split" "$dir"/{*.acc,ali.*,first.*,graphs.*,trans.*,change.*,topo}
finish
