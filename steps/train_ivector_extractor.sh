#!/usr/bin/env bash
# Trains Kaldi's online i-vector extractor on at most ivectors.max_utterances of DATA: a PCA of
# spliced frames, a diagonal background model, and the extractor itself.
#
# usage: steps/train_ivector_extractor.sh DATA DIR

# shellcheck source=steps/lib/step.sh
source "$(dirname "$0")/lib/step.sh"
data=$1 dir=$2 split=$2/split gaussians=${config[ivectors.gaussians]}
iterations=5 projected_dim=40
# As in extraction: see chainlab/features/ivectors.py.
posterior_scale=0.1 gaussians_per_frame=5 min_posterior=0.025

# The background model sees features less their running mean. The extractor sees the raw ones,
# since that mean is part of what it is to describe.
normalised="apply-cmvn-online --config=$dir/online_cmvn.conf $dir/global_cmvn.stats"
splice="splice-feats --config=$dir/splice.conf ark:- ark:- |"
project="$splice transform-feats $dir/final.mat ark:- ark:- |"

train_background_model() {
  local sample="$normalised scp:$dir/sample.scp ark:- |"
  sort "$split"/*/feats.scp >"$dir/sample.scp"
  matrix-sum --binary=false "scp:$data/cmvn.scp" "$dir/global_cmvn.stats"
  est-pca --dim=$projected_dim --normalize-mean --normalize-variance \
    "ark:$sample $splice subsample-feats --n=5 ark:- ark:- |" "$dir/final.mat"
  gmm-global-init-from-feats --num-gauss="$gaussians" --num-gauss-init=$(((gaussians + 1) / 2)) \
    --num-iters=15 --num-frames=$((1000 * gaussians)) --num-threads=1 \
    "ark:$sample $project" "$dir/final.dubm"
  ivector-extractor-init --ivector-dim="${config[ivectors.dim]}" --use-weights=false \
    "gmm-global-to-fgmm $dir/final.dubm - |" "$dir/0.ie"
}

begin "$dir" --settings ivectors --needs "$data"/{feats.scp,cmvn.scp} \
  --makes final.{ie,dubm,mat} global_cmvn.stats {splice,online_cmvn}.conf --keeps final.ie \
  --owns \#.ie split sample.scp '*.post' '*.acc' "$logs"

split_data "$data" "$split" "" "${config[ivectors.max_utterances]}"
printf '%s\n' --{left,right}-context=3 >"$dir/splice.conf"
echo "# Kaldi's defaults" >"$dir/online_cmvn.conf"
logged "$dir/log/background.log" train_background_model

$gmm_cmd JOB=1:"$nj" "$dir/log/posteriors.JOB.log" \
  gmm-global-get-post --n=$gaussians_per_frame --min-post=$min_posterior "$dir/final.dubm" \
  "ark:$normalised scp:$split/JOB/feats.scp ark:- | $project" ark:- \| \
  scale-post ark:- $posterior_scale "ark:$dir/JOB.post"
for ((i = 0; i < iterations; i++)); do
  announce progress "$i" "$iterations" "$dir"
  $gmm_cmd JOB=1:"$nj" "$dir/log/stats.$i.JOB.log" \
    ivector-extractor-acc-stats --compute-auxf=false "$dir/$i.ie" \
    "ark:copy-feats scp:$split/JOB/feats.scp ark:- | $project" "ark,s,cs:$dir/JOB.post" "$dir/JOB.acc"
  logged "$dir/log/update.$i.log" ivector-extractor-est --num-threads=1 "$dir/$i.ie" \
    "ivector-extractor-sum-accs $dir/*.acc - |" "$dir/$((i + 1)).ie"
  rm "$dir/$i.ie"
done

mv "$dir/$i.ie" "$dir/final.ie"
rm -r "$split" "$dir"/{sample.scp,*.post,*.acc}
finish
