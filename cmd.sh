# shellcheck shell=bash
# How jobs are dispatched; see docs/clusters.md. Edit the defaults below, or override them from
# the environment, as in CHAINLAB_TRAIN_CMD="chainlab dispatch --gpu 1" ./run.sh
#
#   this machine   chainlab dispatch
#   Grid Engine    chainlab dispatch --scheduler sge --config /path/to/site.yaml
#   Slurm          chainlab dispatch --scheduler slurm --config /path/to/site.yaml
#   Kaldi's own    run.pl, or queue.pl --config /path/to/queue.conf
#
# Any line may add --gpu N, --mem 4G, --num-threads N or --max-jobs-run N. The values are split
# at spaces, and used from the work directory, so give absolute paths with no spaces in them.

export cmd=${CHAINLAB_CMD:-"chainlab dispatch"}

export feature_cmd=${CHAINLAB_FEATURE_CMD:-"$cmd"}  # stage 2
export gmm_cmd=${CHAINLAB_GMM_CMD:-"$cmd"}          # stages 3 and 4
export egs_cmd=${CHAINLAB_EGS_CMD:-"$cmd"}          # stage 5
export train_cmd=${CHAINLAB_TRAIN_CMD:-"$cmd"}      # stage 6; on a cluster, "$cmd --gpu 1"
export decode_cmd=${CHAINLAB_DECODE_CMD:-"$cmd"}    # stages 7 and 8
