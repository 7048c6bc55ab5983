# shellcheck shell=bash
# What the steps that use a GMM share. As in Kaldi, a model's directory tells which features it
# takes: spliced and projected if it has final.mat, else deltas; adapted if it has final.alimdl.

# shellcheck disable=SC2034  # for the steps that source this
graph_scales=(--transition-scale=1.0 --self-loop-scale=0.1)

# read_options FILE, if it exists. It may be a stranger's, and Kaldi hands its words to a shell.
read_options() {
  [[ ! -f $1 ]] || tr -cd '[:alnum:]=:._ \n-' <"$1" | paste -sd ' '
}

# normalised_features MODEL_DIR SPLIT: a pipe that gives job JOB's mean-normalised MFCCs.
normalised_features() {
  echo "ark,s,cs:apply-cmvn $(read_options "$1/cmvn_opts") --utt2spk=ark:$2/JOB/utt2spk" \
    "scp:$2/JOB/cmvn.scp scp:$2/JOB/feats.scp ark:- |"
}

spliced_features() {
  echo "$(normalised_features "$@") splice-feats $(read_options "$1/splice_opts") ark:- ark:- |"
}

# model_features MODEL_DIR SPLIT [TRANSFORM_DIR]: the features that the model takes, adapted to the
# speaker by TRANSFORM_DIR/trans.JOB if there is one.
model_features() {
  local pipe
  if [[ -f $1/final.mat ]]; then
    pipe="$(spliced_features "$1" "$2") transform-feats $1/final.mat ark:- ark:- |"
  else
    pipe="$(normalised_features "$1" "$2")"
    pipe+=" add-deltas $(read_options "$1/delta_opts") ark:- ark:- |"
  fi
  if [[ ${3:-} && -f $3/trans.1 ]]; then
    pipe+=" transform-feats --utt2spk=ark:$2/JOB/utt2spk ark:$3/trans.JOB ark:- ark:- |"
  fi
  echo "$pipe"
}

# speech_posteriors LANG MODEL ALIGNMENTS: a pipe of the aligned states, with silence weighted 0.
speech_posteriors() {
  echo "ark,s,cs:ali-to-post $3 ark:- |" \
    "weight-silence-post 0 $(read_options "$1/phones/silence.csl") $2 ark:- ark:- |"
}

# by_speaker SPLIT RSPECIFIER: for a program that goes through spk2utt. If ids do not sort like
# their speakers, it asks for them out of order, and Kaldi has to hold the archive in memory.
by_speaker() {
  local table
  for table in "$1"/*/utt2spk; do
    sort --check=quiet --stable --key=2 "$table" || { echo "${2/ark,s,cs:/ark,s:}" && return; }
  done
  echo "$2"
}

# copy_feature_setup FROM TO
copy_feature_setup() {
  local name
  for name in final.mat cmvn_opts splice_opts delta_opts; do
    [[ ! -f $1/$name ]] || cp "$1/$name" "$2"
  done
}

# grow_tree LANG DIR LEAVES [CONTEXT_OPTION...]: makes DIR/tree and DIR/1.mdl from DIR/*.treeacc.
grow_tree() {
  local lang=$1 dir=$2 leaves=$3 context=("${@:4}")
  local stats=$dir/treeacc topology=$dir/topo questions=$dir/questions
  sum-tree-stats "$stats" "$dir"/*.treeacc
  cluster-phones "${context[@]}" "$stats" "$lang/phones/sets.int" "$questions.int"
  cat "$lang/phones/extra_questions.int" >>"$questions.int"
  compile-questions "${context[@]}" "$topology" "$questions.int" "$questions.qst"
  build-tree "${context[@]}" --max-leaves="$leaves" --cluster-thresh=-1 \
    "$stats" "$lang/phones/roots.int" "$questions.qst" "$topology" "$dir/tree"
  gmm-init-model "$dir/tree" "$stats" "$topology" "$dir/1.mdl"
  rm "$stats" "$dir"/*.treeacc "$questions".{int,qst}
}
