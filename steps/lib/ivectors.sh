# shellcheck shell=bash
# What training and using an i-vector extractor share.

ivector_period=10
posterior_scale=0.1 gaussians_per_frame=5 min_posterior=0.025

# extractor_options EXTRACTOR: for ivector-extract-online2. Vosk has the same limit on the count.
extractor_options() {
  printf '%s\n' --cmvn-config="$1/online_cmvn.conf" --splice-config="$1/splice.conf" \
    --lda-matrix="$1/final.mat" --global-cmvn-stats="$1/global_cmvn.stats" \
    --diag-ubm="$1/final.dubm" --ivector-extractor="$1/final.ie" \
    --ivector-period=$ivector_period --posterior-scale=$posterior_scale \
    --num-gselect=$gaussians_per_frame --min-post=$min_posterior --max-count=100
}
