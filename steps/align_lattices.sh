#!/usr/bin/env bash
# Aligns DATA with its transcripts, using the GMM in MODEL_DIR and fMLLR if it was trained so.
# DIR gets lattices of the likely alignments, lat.JOB.gz.
#
# usage: steps/align_lattices.sh DATA LANG MODEL_DIR DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
# shellcheck source=steps/lib/gmm.sh
source "$lib/gmm.sh"
data=$1 lang=$2 model_dir=$3 dir=$4
split=$dir/split model=$dir/final.mdl graphs=ark:$dir/graphs.JOB

begin "$dir" --settings gmm.lattices \
  --needs "$data"/{feats.scp,cmvn.scp,text} "$lang"/{L.fst,words.txt} \
  "$model_dir"/{final.mdl,tree} --makes final.mdl num_jobs lat.1.gz \
  --owns "${gmm_files[@]}" {lat.#.gz,trans.#} split 'graphs.*' 'first.*' "$logs"

split_data "$data" "$split" "$lang"
echo "$nj" >"$dir/num_jobs"
cp "$model_dir"/{final.mdl,tree} "$dir"
copy_feature_setup "$model_dir" "$dir"

$gmm_cmd JOB=1:"$nj" "$dir/log/graphs.JOB.log" \
  compile-train-graphs "${graph_scales[@]}" "$dir/tree" "$model" "$lang/L.fst" \
  "ark:$split/JOB/text.int" "$graphs"

if [[ -f $model_dir/final.alimdl ]]; then
  unadapted=$model_dir/final.alimdl features=$(model_features "$dir" "$split")
  speech=$(speech_posteriors "$lang" "$unadapted" "ark:$dir/first.JOB")
  # The graphs already hold the transition probabilities.
  $gmm_cmd JOB=1:"$nj" "$dir/log/fmllr.JOB.log" \
    gmm-align-compiled --transition-scale=0 --self-loop-scale=0 --acoustic-scale=0.1 \
    --beam=10 --retry-beam=40 "$unadapted" "$graphs" "$features" "ark:$dir/first.JOB" \&\& \
    gmm-post-to-gpost "$unadapted" "$features" "$speech" ark:- \| \
    gmm-est-fmllr-gpost --spk2utt="ark:$split/JOB/spk2utt" "$model" \
    "$(by_speaker "$split" "$features")" "$(by_speaker "$split" ark,s,cs:-)" "ark:$dir/trans.JOB"
fi

$gmm_cmd JOB=1:"$nj" "$dir/log/lattices.JOB.log" \
  gmm-latgen-faster --acoustic-scale=0.1 --beam=20 --allow-partial=false \
  --lattice-beam="${config[gmm.lattices.beam]}" --min-active="${config[gmm.lattices.min_active]}" \
  --word-determinize=false "$model" "$graphs" "$(model_features "$dir" "$split" "$dir")" \
  "ark:| gzip -1 >$dir/lat.JOB.gz"

rm -rf "$split" "$dir"/{graphs,first}.*
finish
